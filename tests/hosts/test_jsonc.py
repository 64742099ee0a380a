import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoresearch_tui import jsonc
from autoresearch_tui.hosts.install.entries import JsonSettings, SettingsEntry

GAPS = ["", "", " ", "\n", "\n  ", "\r\n\t", ' // a "note", }\n', " /* ] , */ "]
SCALARS = [1, -2.5e3, None, True, "", 'a // b /* c */ "d" \\', "é}"]
ENTRIES = [
    SettingsEntry(("a", "ours"), {"args": ["autoresearch_tui"]}),
    SettingsEntry(("b", "list"), {"hooks": [{"command": "autoresearch_tui"}]}, in_list=True),
]


def any_value(rng, depth=0):
    if depth > 2 or rng.random() < 0.4:
        return rng.choice(SCALARS)
    items = [any_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return items if rng.random() < 0.5 else dict(zip("xyz", items, strict=False))


def typed(value, rng):
    """With white space, comments and trailing commas wherever they may stand."""
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    named = isinstance(value, dict)
    parts = [
        rng.choice(GAPS)
        + (f'"{key}"{rng.choice(GAPS)}:' if named else "")
        + typed(item, rng)
        + rng.choice(GAPS)
        for key, item in (value.items() if named else enumerate(value))
    ]
    inside = ",".join(parts) + ("," if parts and rng.random() < 0.3 else "") + rng.choice(GAPS)
    return f"{{{inside}}}" if named else f"[{inside}]"


def any_settings(rng):
    value = {"x": any_value(rng), "a": {"mine": any_value(rng)}, "b": {"list": [any_value(rng)]}}
    value |= rng.choice([{}, {"a": {}}, {"b": {}}, {"b": {"list": []}}])
    return {key: value[key] for key in rng.sample(sorted(value), rng.randrange(4))}


@settings(max_examples=60)
@given(rng=st.randoms(use_true_random=False))
def test_adding_changes_only_our_entries_and_removing_restores_every_character(rng):
    value = any_settings(rng)
    text = rng.choice(["", "\ufeff", "// top\n"]) + typed(value, rng) + rng.choice(GAPS)
    assert jsonc.parse(text).value == value
    settings = JsonSettings(text)
    empty = settings.empty_containers(ENTRIES)
    for entry in ENTRIES * 2:
        settings.add(entry)
    assert jsonc.parse(settings.text).value == value | {
        "a": value.get("a", {}) | {"ours": ENTRIES[0].value},
        "b": {"list": [*value.get("b", {}).get("list", []), ENTRIES[1].value]},
    }
    for entry in reversed(ENTRIES):
        settings.remove(entry, empty)
    assert settings.text == text


@settings(max_examples=50)
@given(rng=st.randoms(use_true_random=False))
def test_removing_any_member_leaves_the_others(rng):
    value = {key: any_value(rng) for key in "pqr"[: rng.randint(1, 3)]}
    root = jsonc.parse(text := typed(value, rng))
    del value[(child := rng.choice(root.children)).key]
    assert jsonc.parse(jsonc.without(text, root, child)).value == value


@pytest.mark.parametrize("indent", [None, 2, 4, "\t"])
def test_strict_json_stays_strict_and_in_its_style(indent):
    text = json.dumps({"a": {"b": [1]}}, indent=indent)
    added = jsonc.with_added(text, jsonc.parse(text).at(["a"]), "c", {"d": [2]})
    assert added == json.dumps({"a": {"b": [1], "c": {"d": [2]}}}, indent=indent)


@pytest.mark.parametrize(
    "text", ["{", '{"a" 1}', "{a: 1}", "[1 2]", "[,]", "{} {}", "{} /* open", "[" * 5000]
)
def test_what_is_not_json_is_refused(text):
    with pytest.raises(json.JSONDecodeError):
        jsonc.parse(text)
