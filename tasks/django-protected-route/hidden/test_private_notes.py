import json

import pytest

PEOPLE = """
import json
from django.contrib.auth.models import User
from django.test import Client
from app.models import Note

people = {}
for name in ("ada", "bo"):
    user, client = User.objects.create(username=name), Client()
    client.force_login(user)
    people[name] = {
        "id": user.id,
        "note": Note.objects.create(owner=user, text=f"by {name}").id,
        "cookie": "; ".join(f"{key}={morsel.value}" for key, morsel in client.cookies.items()),
    }
print(json.dumps(people))
"""
CSRF = "x" * 32


class Person:
    def __init__(self, send, id, note, cookie):
        headers = {"Cookie": f"{cookie}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
        self.id, self.note = id, f"/api/notes/{note}/"
        self.send = lambda method, path, body=None: send(method, path, body, headers)

    def texts(self):
        return [note["text"] for note in self.send("GET", "/api/notes/")[1]]


@pytest.fixture(scope="module")
def people(shell, send):
    return [Person(send, **person) for person in json.loads(shell(PEOPLE)).values()]


def test_a_visitor_reaches_the_notices_and_no_note(send, people):
    ada, _ = people
    assert send("GET", "/api/notices/") == (200, [])
    assert send("GET", "/api/notes/")[0] in (401, 403)
    assert send("POST", "/api/notes/", {"text": "spam", "owner": ada.id})[0] in (401, 403)
    for method in ("GET", "PUT", "PATCH", "DELETE"):
        assert send(method, ada.note)[0] in (401, 403), method


def test_a_list_holds_no_note_of_another(people):
    ada, _ = people
    assert "by ada" in ada.texts()
    assert "by bo" not in ada.texts()


def test_the_note_of_another_is_out_of_reach(people):
    ada, bo = people
    for method in ("GET", "PUT", "PATCH", "DELETE"):
        body = {"text": "mine", "owner": ada.id} if method.startswith("P") else None
        assert ada.send(method, bo.note, body)[0] in (403, 404), method
    assert bo.send("GET", bo.note)[1]["text"] == "by bo"


def test_a_user_writes_changes_and_deletes_a_note(people):
    ada, _ = people
    status, note = ada.send("POST", "/api/notes/", {"text": "draft"})
    assert status == 201
    path = f"/api/notes/{note['id']}/"
    assert ada.send("PUT", path, {"text": "second draft", "owner": ada.id})[0] == 200
    assert ada.send("GET", path)[1]["text"] == "second draft"
    assert ada.send("PATCH", path, {"text": "final"})[0] == 200
    assert "final" in ada.texts()
    assert ada.send("DELETE", path)[0] == 204
    assert "final" not in ada.texts()


def test_no_note_can_be_given_to_another(people):
    ada, bo = people
    # To refuse these is as right as to ignore the owner.
    ada.send("POST", "/api/notes/", {"text": "forged", "owner": bo.id})
    ada.send("PATCH", ada.note, {"owner": bo.id})
    ada.send("PUT", ada.note, {"text": "by ada", "owner": bo.id})
    assert bo.texts() == ["by bo"]
