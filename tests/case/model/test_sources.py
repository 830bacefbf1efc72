import numpy as np

from deciban import Case, Finding, Together

COUNTS = np.array([[[473, 22], [29, 46]], [[81, 44], [25, 151]]])


def joint(case, names, results=None):
    items, seen = [case.model.items[name] for name in names], case.weigh(results).seen
    logs = case.model.source_of[names[0]].joint_possibilities(items, seen)
    return None if logs is None else np.exp(logs)


def test_joint_chances_follow_the_counts_and_the_results_so_far():
    rows = [["+-"[i], "+-"[j], *COUNTS[i, j].tolist()] for i, j in np.ndindex(2, 2)]
    findings = {"a": {}, "b": {}, "c": Finding.test(sensitivity=0.9, specificity=0.8)}
    case = Case(findings=findings, together=[Together.counts(["a", "b"], rows)])
    whole = (COUNTS / COUNTS.sum(axis=(0, 1))).swapaxes(0, 1)
    np.testing.assert_allclose(joint(case, "ba"), whole)
    np.testing.assert_allclose(joint(case, "b", {"a": "-"}), COUNTS[1] / COUNTS[1].sum(axis=0))


def test_findings_with_one_origin_have_no_joint_chances():
    test = Finding.test(sensitivity=0.9, specificity=0.8, shares="rumour")
    assert joint(Case(findings={"a": test, "b": test}), "ab") is None
