-- Version 1. Every blob ends in a checksum, and is in the layout of the Rust type that is named.

CREATE TABLE logs (
    id        INTEGER PRIMARY KEY,
    facts     BLOB NOT NULL,    -- LogFacts: where it lay, and as what it was read
    title     TEXT,             -- only while the log exists
    group_id  INTEGER NOT NULL,
    priced_as INTEGER NOT NULL  -- a digest of what the subtotals were worked out from
);

CREATE TABLE accounts (
    log     INTEGER PRIMARY KEY,
    account BLOB NOT NULL       -- Account, compressed with zstd
);

-- The rest can be worked out again.

CREATE TABLE subtotals (
    log       INTEGER PRIMARY KEY,
    subtotals BLOB NOT NULL     -- Vec<Subtotal>
);

CREATE TABLE links (
    log   INTEGER PRIMARY KEY,
    links BLOB NOT NULL         -- digests, of eight bytes each
);

CREATE TABLE bookmarks (
    log      INTEGER PRIMARY KEY,
    bookmark BLOB NOT NULL      -- Position
);
