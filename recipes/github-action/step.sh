#!/usr/bin/env bash
# The steps of action.yml. Inputs come in variables, so that none is ever read as code.
set -euo pipefail

read -r -d '' -a arguments <<<"$INPUT_OPTIONS" || true
read -r -d '' -a components <<<"$INPUT_COMPONENTS" || true
arguments+=("${components[@]/#/--only=}")
[[ -z $INPUT_SOURCE ]] || arguments+=("--from=$INPUT_SOURCE")
[[ -z $INPUT_LOCK_FILE ]] || arguments+=("--lock=$INPUT_LOCK_FILE")
[[ -z $INPUT_VERSION ]] || arguments+=(-- "$INPUT_VERSION")
# A variable, which later steps get too: `cudafetch run` would else complete the toolkit.
[[ -z $INPUT_BUILD_ONLY ]] || export CUDAFETCH_BUILD_ONLY=$INPUT_BUILD_ONLY

# A string at the top level of the document on standard input.
field() {
    sed -n "/^  \"$1\": \"/"' { s///; s/",\{0,1\}$//; s/\\\(.\)/\1/g; p; }'
}

plan() {
    local tool plan

    tool=$(CUDAFETCH_RELEASE=${INPUT_TOOL:-${CUDAFETCH_RELEASE:-}} \
        "$GITHUB_ACTION_PATH/../../scripts/bootstrap.sh" --tool-only)
    # The default cache is in XDG_CACHE_HOME; one that the settings name stays as it is.
    CUDAFETCH_CACHE=$(XDG_CACHE_HOME=$RUNNER_TEMP "$tool" cache info --json | field cache)
    export CUDAFETCH_CACHE
    plan=$("$tool" install --dry-run --json --quiet "${arguments[@]}")
    cat >>"$GITHUB_OUTPUT" <<END
tool=$tool
store=$CUDAFETCH_CACHE
key=cudafetch-$("$tool" --version | sed -n '1s/.* //p')-$(field key <<<"$plan")
prefix=$(field prefix <<<"$plan")
release=$(field release <<<"$plan")
END
}

install() {
    export CUDAFETCH_CACHE=$PLAN_CACHE
    "$PLAN_TOOL" install "${arguments[@]}"
    command -v cudafetch >/dev/null || dirname "$PLAN_TOOL" >>"$GITHUB_PATH"
    # The runner puts what earlier steps added to GITHUB_PATH in front of the PATH that we set.
    echo "$PLAN_PREFIX/bin" >>"$GITHUB_PATH"
    echo "CUDAFETCH_CACHE=$CUDAFETCH_CACHE" >>"$GITHUB_ENV"
    [[ -z $INPUT_BUILD_ONLY ]] || echo "CUDAFETCH_BUILD_ONLY=${INPUT_BUILD_ONLY%%$'\n'*}" >>"$GITHUB_ENV"
    "$PLAN_TOOL" env --prefix "$PLAN_PREFIX" --format github >>"$GITHUB_ENV"
}

case $1 in
plan) plan ;;
install) install ;;
esac
