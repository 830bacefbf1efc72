"""Headings as exports really spell them."""

import pytest

from deciban.tables.ids import Holder, holder_of, looks_like_ids, names_id, names_subject, widest_id

HEADINGS = {
    Holder.PERSON: "CustomerID,Patient,main user id,userid,user_pseudo_id,USUBJID,E-mail,id_user",
    Holder.ACCOUNT: "loan_no,Account Number,client,clientId,policy_ref",
    Holder.DEVICE: "device_id,anonymousId,distinct_id,cookieid",
    Holder.SESSION: "session_id,user_session_id,ga_session_key",
    Holder.UNSAID: "id,ID,uuid",
    None: "LOAN,customer_age,branch_id,users,paid,device,session_number,customer_type_id,key,",
}


@pytest.mark.parametrize(("holder", "headings"), HEADINGS.items())
def test_whose_id_a_heading_promises(holder, headings):
    assert {name: holder_of(name) for name in headings.split(",")} == dict.fromkeys(
        headings.split(","), holder
    )


def test_people_come_before_accounts_devices_sessions_and_rows():
    columns = ["revenue", "id", "session_id", "device_id", "account_id", "user_id"]
    assert [widest_id(columns[:count]) for count in range(1, 7)] == [None, *columns[1:]]


def test_every_subject_is_an_id_but_not_every_id_a_subject():
    subjects, others = (
        ["Patient", "loan_no", "id"],
        ["branch_id", "orderId", "device_id", "rowname"],
    )
    assert all(map(names_subject, subjects)) and not any(map(names_subject, others))
    assert all(map(names_id, subjects + others))
    assert not any(map(names_id, ["paid", "valid", "idle", "COVID"]))


def test_measurements_and_dates_do_not_look_like_ids():
    assert looks_like_ids(["a17", "1002", None, "x-9"])
    assert not looks_like_ids(["1", "2", "2.5"])
    assert not looks_like_ids(["2026-03-01", "2026-03-02", "2026-03-03"])
