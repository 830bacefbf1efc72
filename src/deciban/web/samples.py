"""Made-up data, for trying a view before bringing one's own."""

from random import Random


def past_cases(rows: int = 2_000) -> bytes:
    """Patients with a cough. Fever repeats temperature, and the weekday says nothing."""
    draw = Random(1)
    lines = ["age,temperature,fever,crackles,smoker,weekday,pneumonia"]
    for _ in range(rows):
        ill = draw.random() < 0.2
        temperature = draw.gauss(38.3 if ill else 37.4, 0.7)
        answers = (
            temperature >= 38,
            draw.random() < 0.15 + 0.4 * ill,
            draw.random() < 0.2 + 0.1 * ill,
        )
        cells = [
            f"{draw.triangular(18, 95, 75 if ill else 40):.0f}",
            f"{temperature:.1f}",
            *("yes" if answer else "no" for answer in answers),
            draw.choice(["Mon", "Tue", "Wed", "Thu", "Fri"]),
            "yes" if ill else "no",
        ]
        lines.append(",".join(cells))
    return "\n".join([*lines, ""]).encode()


def yes_or_no(count: int = 60) -> str:
    """Outcomes that are yes 7 times in 10."""
    draw = Random(3)
    return ", ".join("yes" if draw.random() < 0.7 else "no" for _ in range(count))
