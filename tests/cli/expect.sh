# shellcheck shell=bash
# What the tests in this folder share. They run in an empty folder.

workplace=$(mktemp -d)
trap 'rm -rf "$workplace"' EXIT
cd "$workplace" || exit
passed=0
failed=0

# expect NAME EXIT_CODE TEXT COMMAND...: the command must end with that code, and print the text.
expect() {
    local name=$1 code=$2 text=$3 output actual
    shift 3
    output=$("$@" 2>&1)
    actual=$?
    if [ "$actual" -eq "$code" ] && [[ $output == *"$text"* ]]; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        printf 'FAILED: %s\n  wanted exit %s and "%s", got exit %s and:\n%s\n' "$name" "$code" "$text" "$actual" "$output"
    fi
}

conclude() {
    echo "$1: $passed passed, $failed failed"
    [ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
}
