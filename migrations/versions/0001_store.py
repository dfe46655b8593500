"""The tables of a store, and the views over them. docs/sql.md describes both."""

from alembic import op

revision = "0001"
down_revision = None

TABLES = [
    """CREATE TABLE bm25_records (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL,
        source INTEGER,
        metadata TEXT,
        title TEXT,
        other_fields TEXT,
        text TEXT
    ) STRICT""",
    "CREATE UNIQUE INDEX bm25_records_by_id ON bm25_records (id)",
    "CREATE INDEX bm25_records_by_source ON bm25_records (source) WHERE source IS NOT NULL",
    """CREATE TABLE bm25_sources (
        number INTEGER PRIMARY KEY,
        path TEXT NOT NULL,
        kind INTEGER NOT NULL,
        signature TEXT
    ) STRICT""",
    "CREATE UNIQUE INDEX bm25_sources_by_path ON bm25_sources (kind, path)",
    """CREATE TABLE bm25_values (
        key TEXT NOT NULL,
        kind INTEGER NOT NULL,
        value ANY NOT NULL,
        document INTEGER NOT NULL,
        PRIMARY KEY (key, kind, value, document)
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE bm25_vocabulary (
        number INTEGER PRIMARY KEY,
        spelling TEXT NOT NULL,
        documents INTEGER NOT NULL,
        term INTEGER,
        plain TEXT,
        df INTEGER NOT NULL
    ) STRICT""",
    "CREATE UNIQUE INDEX bm25_vocabulary_by_spelling ON bm25_vocabulary (spelling)",
    "CREATE INDEX bm25_vocabulary_by_plain ON bm25_vocabulary (plain) WHERE plain IS NOT NULL",
    """CREATE TABLE bm25_blocks (
        key INTEGER PRIMARY KEY,
        layout INTEGER NOT NULL,
        data BLOB NOT NULL
    ) STRICT""",
    """CREATE TABLE bm25_sequences (
        key INTEGER PRIMARY KEY,
        length INTEGER NOT NULL,
        words BLOB NOT NULL
    ) STRICT""",
    """CREATE TABLE bm25_lengths (
        key INTEGER PRIMARY KEY,
        data BLOB NOT NULL
    ) STRICT""",
    """CREATE TABLE bm25_field_totals (
        number INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        documents INTEGER NOT NULL,
        tokens INTEGER NOT NULL
    ) STRICT""",
    """CREATE TABLE bm25_state (
        documents INTEGER NOT NULL,
        text_stamp INTEGER NOT NULL,
        metadata_stamp INTEGER NOT NULL
    ) STRICT""",
    "INSERT INTO bm25_state VALUES (0, random(), random())",
    """CREATE TABLE bm25_options (
        name TEXT PRIMARY KEY,
        value ANY NOT NULL
    ) STRICT, WITHOUT ROWID""",
    "CREATE TABLE bm25_slots (slot INTEGER PRIMARY KEY) STRICT",
    """INSERT INTO bm25_slots
    WITH RECURSIVE counter (slot) AS (
        SELECT 0 UNION ALL SELECT slot + 1 FROM counter WHERE slot < 2047
    )
    SELECT slot FROM counter""",
]


def byte(blob: str, position: str) -> str:
    """SQL for the value of one byte of a blob, counted from 1."""
    return f"instr(x'{bytes(range(1, 256)).hex()}', substr({blob}, {position}, 1))"


def posting(index: int = 0) -> str:
    """SQL for the little-endian integer in slot `s.slot` of block `b`, from byte `index` on."""
    value = byte("b.data", f"s.slot * (b.layout & 15) + {index + 1}")
    if index == 7:
        return value
    return (
        f"{value} + CASE WHEN b.layout & 15 > {index + 1} THEN {posting(index + 1)} << 8 ELSE 0 END"
    )


def word_number() -> str:
    """SQL for the number whose first byte is in slot `s.slot` of `piece`."""
    digits = [byte("piece", f"s.slot + {index}") for index in range(1, 6)]
    higher = "0"
    for index in (4, 3, 2, 1):
        follows = f"substr(piece, s.slot + {index + 1}, 1) BETWEEN x'00' AND x'7f'"
        higher = f"CASE WHEN {follows} THEN {digits[index]} + {higher} << 7 ELSE 0 END"
    return f"{digits[0]} - 128 + {higher}"


OWN_SEQUENCES = "likelihood(q.key BETWEEN r.number << 10 AND (r.number << 10) + 1023, 0.01)"
TF_BITS = "(b.layout >> 4 & 31)"
FIELD_BITS = "(b.layout >> 9 & 15)"

# CROSS JOIN fixes the order of the loops, and LIMIT -1 OFFSET 0 keeps a subquery from being
# inlined, which would read a long sequence again for each of its bytes. likelihood() and the
# scalar subqueries keep the planner from unpacking a term again for each row that it is joined to.
VIEWS = {
    "bm25_documents": """
        SELECT number, id, title, text, coalesce(metadata, '{}') AS metadata,
            (SELECT coalesce(sum(length), 0) FROM bm25_sequences
             WHERE key BETWEEN number << 10 AND (number << 10) + 1023) AS length
        FROM bm25_records""",
    "bm25_fields": f"""
        SELECT r.id, f.name AS field,
            CASE f.name WHEN 'text' THEN r.text WHEN 'title' THEN r.title
                ELSE (SELECT value FROM json_each(r.other_fields) WHERE key = f.name) END AS text,
            q.length, r.number
        FROM bm25_records AS r
        JOIN bm25_sequences AS q ON {OWN_SEQUENCES}
        JOIN bm25_field_totals AS f ON f.number = q.key & 1023""",
    "bm25_terms": "SELECT spelling AS term, df FROM bm25_vocabulary WHERE df > 0",
    "bm25_words": """
        SELECT w.spelling AS word,
            (SELECT spelling FROM bm25_vocabulary WHERE number =
                coalesce(w.term, (SELECT term FROM bm25_vocabulary WHERE spelling = w.plain))
            ) AS term,
            w.documents
        FROM bm25_vocabulary AS w
        WHERE w.documents > 0""",
    "bm25_postings": f"""
        SELECT term,
            (SELECT id FROM bm25_records WHERE number = p.number) AS id,
            (SELECT name FROM bm25_field_totals WHERE number = p.field) AS field,
            tf, number
        FROM (
            SELECT t.spelling AS term,
                (b.key & 4294967295) + ({posting()} >> {TF_BITS} + {FIELD_BITS}) AS number,
                CASE {FIELD_BITS} WHEN 0 THEN 0
                    ELSE {posting()} >> {TF_BITS} & (1 << {FIELD_BITS}) - 1 END AS field,
                CASE {TF_BITS} WHEN 0 THEN 1
                    ELSE ({posting()} & (1 << {TF_BITS}) - 1) + 1 END AS tf
            FROM bm25_vocabulary AS t
            JOIN bm25_blocks AS b
                ON likelihood(b.key BETWEEN t.number << 32 AND (t.number + 1 << 32) - 1, 0.001)
            JOIN bm25_slots AS s
                ON likelihood(s.slot < length(b.data) / (b.layout & 15), 0.00001)
        ) AS p""",
    "bm25_document_terms": f"""
        SELECT (SELECT spelling FROM bm25_vocabulary WHERE number = 0 + counts.key) AS term,
            r.id, f.name AS field, counts.value AS tf, r.number
        FROM bm25_records AS r
        JOIN bm25_sequences AS q ON {OWN_SEQUENCES}
        JOIN bm25_field_totals AS f ON f.number = q.key & 1023
        JOIN json_each((
            SELECT '{{' || group_concat('"' || term || '":' || tf) || '}}' FROM (
                SELECT w.term, count(*) AS tf
                FROM (
                    SELECT substr(q.words, (high.slot * 2048 + low.slot) * 2048 + 1, 2052) AS piece
                    FROM bm25_slots AS high CROSS JOIN bm25_slots AS low
                    WHERE high.slot <= length(q.words) / 2048 / 2048
                        AND low.slot <= length(q.words) / 2048 - high.slot * 2048
                    LIMIT -1 OFFSET 0
                )
                CROSS JOIN bm25_slots AS s
                    ON s.slot < length(piece) AND substr(piece, s.slot + 1, 1) >= x'80'
                CROSS JOIN bm25_vocabulary AS w ON w.number = {word_number()}
                WHERE w.term IS NOT NULL
                GROUP BY w.term
            )
        )) AS counts""",
    "bm25_stats": """
        SELECT documents, tokens, coalesce(1.0 * tokens / documents, 0.0) AS average_length
        FROM bm25_state, (SELECT coalesce(sum(tokens), 0) AS tokens FROM bm25_field_totals)""",
    "bm25_settings": "SELECT name, value FROM bm25_options",
}


def upgrade() -> None:
    for statement in TABLES:
        op.execute(statement)
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
