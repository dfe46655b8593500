"""What people type finds what they mean, with and without the query syntax."""

import json
import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from oracle import fill, ids

from bm25store import Store, StoreError

TICKETS = ["ticket ABC-123 closed", "ticket ABC-124 open", "123 boxes for ABC"]
OVEN = ["the baker's oven isn't warm", "cold cellar"]
MONITORS = ['27" monitor stand', '32" monitor arm']
COLONS = ["use std::vector here", "vector graphics and std dev"]
STOP_WORDS = ["to be or not to be", "The Who live", "a quiet piano"]
SIGNS = ["written in C.", "written in C++.", "written in C#."]
NAMES = ["form I-9 signed", "form K-1 signed", "call parse_config_file", "getUserName failed"]
PLACES = [
    "write to desk@shop.example",
    "see https://docs.example/a/setup",
    "open /srv/app/report.csv",
]
NUMBERS = ["invoice 48213", "release 3.11.4", "release 3.4.11"]
UNSPACED = ["明天在图书馆开会", "来週は京都で会議があります", "我的猫很小", "安装Python以后"]
NEIGHBOURS = ["พรุ่งนี้ไปห้องสมุด", "ຂ້ອຍໄປຕະຫຼາດ", "ខ្ញុំទៅសាលារៀន", "내일 도서관에서 만나요"]

# Documents A, B, C…, queries between bars, and the hits: just those, or with "…" those first.
CASES = [
    (TICKETS, "ABC-123|ＡＢＣ－１２３", "A…"),
    (TICKETS, "123", "AC"),
    (OVEN, "baker’s|baker|isn't warm|'oven", "A"),
    (MONITORS, '27" monitor', "A…"),
    (MONITORS, '"monitor arm', "B…"),
    (COLONS, "std::vector", "A…"),
    (COLONS, "note: graphics", "B"),
    (["Salem OR office"], "Salem OR|AND office|office NOT|(Salem|Salem))|+ Salem -", "A"),
    (["some text"], '|  |?!|-|""|()|*|~|\0|\ud800', ""),
    (STOP_WORDS, "to be or not to be", "A…"),
    (STOP_WORDS, "the who", "B"),
    (STOP_WORDS, "the piano", "C"),
    (SIGNS, "c++", "B"),
    (SIGNS, "c#", "C"),
    (SIGNS, "c", "A…"),
    (NAMES, "I-9", "A…"),
    (NAMES, "parse_config_file|config", "C"),
    (NAMES, "getusername|user|getUserName", "D"),
    (["csv report x", "see /srv/report.csv"], "report.csv", "B…"),
    (["init call", "__init__ call"], "__init__", "B…"),
    (["sku ABC123", "other"], "abc123|123|ABC-123", "A"),
    (["l'homme de O'Brien", "don't"], "homme|brien", "A"),
    (PLACES, "desk@shop.example|desk", "A…"),
    (PLACES, "https://docs.example/a/setup|setup", "B…"),
    (PLACES, "/srv/app/report.csv|report.csv", "C…"),
    (NUMBERS, "48213|٤٨٢١٣", "A"),
    (NUMBERS, "3.11.4", "B…"),
    (UNSPACED, "图书馆", "A…"),
    (UNSPACED, "京都", "B…"),
    (UNSPACED, "猫", "C"),
    (UNSPACED, "python", "D"),
    (NEIGHBOURS, "ห้องสมุด", "A"),
    (NEIGHBOURS, "ຕະຫຼາດ", "B"),
    (NEIGHBOURS, "សាលា", "C"),
    (NEIGHBOURS, "도서관|" + unicodedata.normalize("NFD", "도서관"), "D"),
    (["मुझे किताब पसंद है", "वह कातिब था"], "किताब", "A"),
    (["كَتَبَ الولد", "שָׁלוֹם עולם"], "كتب", "A"),
    (["كَتَبَ الولد", "שָׁלוֹם עולם"], "שלום", "B"),
    (["İZMİR", "Łódź Ørsted Straße ﬁsh"], "izmir|İzmir", "A"),
    (["İZMİR", "Łódź Ørsted Straße ﬁsh"], "lodz|orsted|STRASSE|fish", "B"),
    (["バス", "ハス"], "バ|ﾊﾞ|ハ\u3099", "A"),
    (["x" * 70_000 + " after", "other"], "x" * 70_000 + "|after", "A"),
    (["be\0fore\x1bhidden\x7fsoft\xadware", "other"], "hidden|fore|software", "A"),
]


@pytest.mark.parametrize(
    ("texts", "queries", "expected"), CASES, ids=[ascii(c[1][:20]) for c in CASES]
)
def test_finds(store, cli, texts, queries, expected):
    store.add_many(zip("ABCD", texts, strict=False))
    assert [document.text for document in store] == texts
    for query in queries.split("|"):
        for flags in ([], ["--syntax"]):
            found = "".join(ids(store.search(query, syntax=bool(flags))))
            if expected.endswith("…"):
                assert found.startswith(expected[:-1]), query
            else:
                assert "".join(sorted(found)) == expected, query
            printed = json.loads(cli("search", "--json", *flags, "--", query).stdout)
            assert "".join(hit["id"] for hit in printed) == found


def test_without_syntax_no_character_is_an_operator(store):
    fill(store, A="run gcc -O2 here", B="gcc manual", C="never rm -rf")
    assert ids(store.search("gcc -O2")) == ["A", "B"]
    assert ids(store.search("rm -rf", match="all")) == ["C"]
    assert ids(store.search("gcc -O2", syntax=True)) == ["B"]


def test_forms_of_one_word_score_alike(store):
    forms = ["crème", unicodedata.normalize("NFD", "crème"), "CREME"]
    store.add_many(enumerate(forms))
    assert len({hit.score for form in forms for hit in store.search(form)}) == 1
    assert all(store.count(f'"{form}"', syntax=True) == 3 for form in forms)


@pytest.fixture(scope="module")
def mixed():
    with Store(":memory:") as store:
        texts = [text for case in CASES for text in case[0] if len(text) < 99]
        store.add_many((text, {"title": text[:9], "text": text}) for text in texts)
        yield store


pieces = st.sampled_from([*'()"+-*~: ', " AND ", " OR ", "NOT ", "title:", "the", "ticket", "图书"])
queries = st.lists(pieces | st.text(st.characters(), max_size=4)).map("".join)


@given(queries, st.booleans(), st.booleans(), st.booleans(), st.sampled_from(["any", "all"]))
@example("(" * 5000 + "ticket" + ")" * 5000, True, False, False, "any")
@example("NOT " * 5000 + "-(" * 99 + "ticket" + " OR open)" * 99, True, True, True, "all")
@example("\ud800* *\udcff* \0~", True, True, True, "any")
def test_any_string_is_a_query(mixed, query, syntax, prefix, fuzzy, match):
    options = {"syntax": syntax, "prefix": prefix, "fuzzy": fuzzy, "match": match}
    hits = mixed.search(query, 99, **options)
    assert len(hits) == mixed.count(query, **options)
    for hit in hits[:2]:
        assert mixed.explain(query, hit.id, **options).score == hit.score > 0
        assert len(hit.snippet(length=20)) <= 20
    assert len(mixed.suggest(query, 3)) <= 3


def test_the_limits_of_a_query(store):
    words = [f"w{number}" for number in range(5000)]
    fill(store, A=" ".join(words), B="w1 w2")
    query = " ".join(words)
    assert ids(store.search(query)) == ["A", "B"]
    assert (
        ids(store.search(query, match="all"))
        == ids(store.search(f'"{query}"', syntax=True))
        == ["A"]
    )
    with store.engine.connect() as connection:
        assert connection.scalars(store.ranking(query, match="all")).all() == ["A"]
    for call in (store.search, store.count, store.suggest):
        with pytest.raises(StoreError, match="limit of 100,000"):
            call("x" * 100_001)
