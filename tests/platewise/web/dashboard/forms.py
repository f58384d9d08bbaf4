"""Reading pages and sending their forms as a browser does, without one."""

import re

from bs4 import BeautifulSoup
from fastapi.testclient import TestClient

from platewise.web.service.access import Access
from platewise.web.service.app import create_app
from platewise.web.service.roster import Roster
from tests.unattended import BEARER, TOKEN

HERE = "http://127.0.0.1:8765"
NAME = "Pd & Ni #1"
HOME = "/campaigns/Pd%20%26%20Ni%20%231"
BROWSER = {"Accept": "text/html", "Origin": HERE}
TYPED = re.compile(r"platewise [a-z]+ [/F\"]|(?<!\S)--[a-z]")


def client_for(root):
    return TestClient(create_app(Roster([root]), Access(TOKEN)), HERE, headers=BEARER | BROWSER)


def soup(reply, status=200):
    page = BeautifulSoup(reply.text, "html.parser")
    assert reply.status_code == status, page.main.get_text(" ")[:1500] if page.main else reply.text
    return page


def said(reply, status=200):
    """A page's words, which never name a command or an option."""
    words = " ".join(soup(reply, status).main.get_text(" ").split())
    assert not TYPED.search(words), words
    return words


def values(form):
    found = {}
    for field in form.select("input[name], select[name], textarea[name]"):
        if field.name == "select":
            found[field["name"]] = (field.select_one("[selected]") or field.option)["value"]
        elif field.name == "textarea":
            found[field["name"]] = field.text.removeprefix("\n")
        elif field.get("type") not in ("checkbox", "radio") or field.has_attr("checked"):
            found[field["name"]] = field.get("value", "")
    return found


def press(client, reply, label, typed=(), **more):
    """Press the first button whose text starts so, after typing into fields of its form."""
    page = BeautifulSoup(reply.text, "html.parser")
    buttons = [button for button in page("button") if button.text.strip().startswith(label)]
    assert buttons, page.main.get_text(" ")[:1500]
    button = buttons[0]
    form, typed = button.find_parent("form"), dict(typed) | more
    assert not [name for name in typed if not form.find(attrs={"name": name})]
    data = values(form) | typed
    if button.has_attr("name"):
        data[button["name"]] = button.get("value", "")
    url = reply.url.join(button.get("formaction", form.get("action", "")))
    if button.get("formmethod", form.get("method")) == "post":
        return client.post(url, data=data)
    return client.get(url.copy_with(query=None), params=data)


def upload(client, data, name="lcms.csv", **form):
    return client.post(f"{HOME}/uploads", files={"file": (name, data)}, data=form)


def save(client, preview, **typed):
    return press(client, preview, "Save these results", typed)
