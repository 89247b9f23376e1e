#!/bin/sh
# Stands in for the programs of the docs' examples that the tests cannot count on.
case "${0##*/}" in
    # These read what counsel wrote.
    jq | less | man) cat >piped && test -s piped ;;
    duckdb) test -s usage.csv ;;
    # These give counsel its input.
    git) echo '+ a made-up line' ;;
    claude) cat session.jsonl ;;
    editor) ;;
    # These are clients of the API, for the tap.
    python | pytest) counsel ask hello </dev/null ;;
    *) exit 127 ;;
esac
