#!/usr/bin/env bash
# Runs the GitLab example, the component, the manual's recipes and the Jenkinsfile's shell steps with real Terraform,
# against the GitLab stand-in on loopback.
#
# Usage: tests/e2e/pipelines.sh BINARY
# Needs cargo, git, curl, wget, micromamba, npm and python3. Installs the rest under TFCULPRIT_TOOLS.
set -euo pipefail

binary=$(realpath "${1:?usage: pipelines.sh BINARY}")
project=$(realpath "$(dirname "$0")/../..")
tools=${TFCULPRIT_TOOLS:-$HOME/.cache/tfculprit-tools}/pipelines-1
work=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}" 2>/dev/null; rm -rf "$work"' EXIT

install_tools() {
  [[ -e $tools/installed ]] && return
  rm -rf "$tools"
  micromamba create -y -q -p "$tools/conda" -c conda-forge terraform=1.15.5 groovy=4.0.22 openjdk=17 rsync=3.4.4 jq=1.8.2
  # Later releases need a newer Node.js than 20.
  npm install --silent --no-fund --no-audit --prefix "$tools/npm" gitlab-ci-local@4.63.0
  python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install -q check-jsonschema==0.40.0
  touch "$tools/installed"
}

# serve COMMAND...: starts a server, and sets $address to the one that it prints.
serve() {
  local output
  exec {output}< <(exec "$@" 2>/dev/null)
  servers+=($!)
  read -r -u "$output" address
  address=$(grep -oE 'http://127\.0\.0\.1:[0-9]+' <<<"$address")
}

step() { echo "pipelines: $* (${SECONDS}s)"; }

fail() {
  cat "$work/log" >&2
  echo "FAILED: $*" >&2
  exit 1
}

passes() { "$@" >"$work/log" 2>&1 || fail "$* did not pass"; }
fails() { if "$@" >"$work/log" 2>&1; then fail "$* passed"; fi; }
logged() { grep -qF -- "$1" "$work/log" || fail "the log lacks: $1"; }

# api USER METHOD PATH
api() { curl -fsS --noproxy '*' -X "$2" -H "PRIVATE-TOKEN: token-of-$1" "$gitlab/api/v4/projects/42/$3"; }
open_merge_request() { request=$(api author POST "merge_requests?source_branch=feature" | jq .iid); }
approve() { api maintainer PUT "merge_requests/$request?add_labels=tfculprit-approved" >/dev/null; }
merge() { api maintainer PUT "merge_requests/$request/merge?sha=$(git rev-parse HEAD)" >/dev/null; }

# comments COUNT TEXT: there are that many, and the newest has the text.
comments() {
  local notes
  notes=$(api author GET "merge_requests/$request/notes")
  jq -e --argjson count "$1" --arg text "$2" 'length == $count and (.[0].body | contains($text))' <<<"$notes" \
    >/dev/null || fail "expected $1 comments, the newest with \"$2\": $notes"
}

# isolated [NAME=VALUE]... COMMAND...: with none of the caller's variables, so that nothing can reach a real server.
isolated() { env -i HOME="$work" PATH="$job_path" CHECKPOINT_DISABLE=1 "$@"; }

# new_repository NAME FOLDER...: enters a repository with an applied stack in each folder.
new_repository() {
  local name=$1 folder
  git init -q -b main "$work/$name"
  cd "$work/$name"
  git remote add origin "$gitlab/infra/live.git"
  git config user.name test
  git config user.email test@localhost
  for folder in "${@:2}"; do
    mkdir -p "$folder"
    sed "s|STATE_FILE|$work/$name-${folder//\//-}.tfstate|" "$project/tests/e2e/pipelines/main.tf" >"$folder/main.tf"
    passes isolated terraform -chdir="$folder" init
    passes isolated terraform -chdir="$folder" apply -auto-approve
    rm -r "$folder/.terraform"
  done
  printf '%s\n' .gitlab-ci-local .terraform >.gitignore
  open_merge_request
}

commit() { git add -A && git commit -qm change; }
change_image() { sed -i s/image-1/image-2/ "$1/main.tf" && commit; }
servers_with() { jq --arg image "$2" '[.resources[].instances[] | select(tostring | contains($image))] | length' "$work/$1.tfstate"; }
has_servers() { [[ $(servers_with "$1" "$2") == "$3" ]] || fail "$1 does not have $3 servers with $2"; }

# recipe HEADING: the YAML under that heading of the manual.
recipe() { sed -n "/^### $1\$/,/^\`\`\`\$/p" "$project/docs/gitlab.md" | sed '1,/^```yaml$/d; $d'; }

pipeline() {
  rm -rf .gitlab-ci-local/artifacts
  isolated gitlab-ci-local --force-shell-executor --shell-isolation --no-artifacts-to-source --no-color \
    --variable CI_SERVER_URL="$gitlab" --variable CI_API_V4_URL="$gitlab/api/v4" --variable CI_PROJECT_ID=42 \
    --variable CI_SERVER_HOST=127.0.0.1 --variable CI_SERVER_FQDN="${gitlab#http://}" \
    --variable CI_DEFAULT_BRANCH=main --variable GITLAB_TOKEN=token-of-bot "$@"
}

merge_request_pipeline() {
  pipeline --variable CI_PIPELINE_SOURCE=merge_request_event --variable CI_MERGE_REQUEST_IID="$request" \
    --variable CI_MERGE_REQUEST_PROJECT_ID=42 --unset-variable CI_COMMIT_BRANCH "$@"
}

check_syntax() {
  step "the example fits GitLab's schema, and the Jenkinsfile parses"
  recipe "A teardown" >"$work/teardown.yml"
  recipe "A matrix of stacks" >"$work/matrix.yml"
  passes "$tools/python/bin/check-jsonschema" --builtin-schema vendor.gitlab-ci \
    "$project/.gitlab-ci.example.yml" "$work/teardown.yml" "$work/matrix.yml"
  passes micromamba run -p "$tools/conda" groovy -e 'new GroovyShell().parse(new File(args[0]))' \
    "$project/Jenkinsfile.example"
}

check_example() {
  new_repository example .
  cat "$project/.gitlab-ci.example.yml" "$work/teardown.yml" >.gitlab-ci.yml
  commit

  step "a clean merge request passes, with a binary that the job downloads"
  local download=(--variable TFCULPRIT_URL="$downloads/tfculprit") checksum
  checksum=$(sha256sum <"$binary" | cut -d' ' -f1)
  job_path=$path_without_binary passes merge_request_pipeline "${download[@]}" --variable TFCULPRIT_SHA256="$checksum"
  comments 1 "Passed"
  job_path=$path_without_binary fails merge_request_pipeline "${download[@]}" --variable TFCULPRIT_SHA256="${checksum//?/0}" plan
  logged "did NOT match"

  step "a mass replacement fails and comments, and publishes no plan"
  change_image .
  fails merge_request_pipeline
  comments 1 "Blocked"
  local artifacts=.gitlab-ci-local/artifacts/plan
  jq -e '.delete == 12' $artifacts/tfculprit-report/gitlab-terraform.json >/dev/null || fail "no Terraform report"
  [[ $(ls $artifacts) == tfculprit-report ]] || fail "the job published more than its report"

  step "with no sign-off, the default branch applies nothing"
  fails pipeline --manual apply
  logged "Blocked"
  has_servers example-. image-1 12

  step "sign-off lifts the block, before the merge and after it"
  approve
  passes merge_request_pipeline
  comments 1 "Approved by"
  merge
  passes pipeline --manual apply
  has_servers example-. image-2 12
  comments 3 '"phase":"apply"'

  step "the drift check and the teardown run"
  passes pipeline --variable CI_PIPELINE_SOURCE=schedule
  logged "which has no drift"
  passes pipeline --manual teardown teardown
  has_servers example-. image-2 0
}

check_matrix() {
  new_repository matrix envs/staging envs/prod
  { sed '/^plan:$/,/^$/d' "$project/.gitlab-ci.example.yml" && cat "$work/matrix.yml"; } >.gitlab-ci.yml
  change_image envs/prod

  step "a matrix has one comment, and one sign-off"
  fails merge_request_pipeline
  comments 1 "Blocked"
  approve
  passes merge_request_pipeline
  comments 1 "Approved by"

  step "a matrix with one job killed is not green"
  # The kill is allowed to fail, so that only the merging job can turn the pipeline red.
  # shellcheck disable=SC2016
  sed -i -e '/^  parallel:$/i\  allow_failure: true' \
    -e '/envs\/$STACK" init$/a\    - test "$STACK" = prod || kill -KILL $$' .gitlab-ci.yml
  commit
  fails merge_request_pipeline
  comments 1 "Could not judge"
  comments 1 envs/staging
}

check_component() {
  new_repository component envs/prod
  mkdir templates
  cp "$project/templates/terraform.yml" templates/
  # shellcheck disable=SC2016
  recipe "The component" | sed 's|YOUR-GROUP/tfculprit|infra/live|; s|COMMIT-OR-TAG|$CI_COMMIT_SHA|' >.gitlab-ci.yml
  change_image envs/prod

  step "the component blocks, and applies what was signed off"
  fails merge_request_pipeline
  comments 1 "Blocked"
  approve
  merge
  passes pipeline --manual prod-apply
  has_servers component-envs-prod image-2 12
}

# jenkins STAGE [NAME=VALUE]...: runs the stage's shell steps as Jenkins does.
jenkins() {
  local script
  script=$(sed -n "/stage('$1')/,/^        }\$/s/^ *sh '\(.*\)'\$/\1/p" "$project/Jenkinsfile.example")
  [[ -n $script ]] || fail "the stage $1 has no shell step"
  isolated TF_ROOT=. TF_IN_AUTOMATION=true TF_INPUT=false WORKSPACE="$PWD" BUILD_URL="$gitlab/job/live/1/" \
    GIT_URL="$gitlab/infra/live.git" GIT_COMMIT="$(git rev-parse HEAD)" "${@:2}" sh -xec "$script"
}

check_jenkinsfile() {
  new_repository jenkins .
  change_image .
  local file token=(GITLAB_BASE_URL="$gitlab" GITLAB_TOKEN=token-of-bot)

  step "Jenkins gets its annotations with no credentials"
  passes jenkins Init
  fails jenkins Plan
  while read -r file; do
    [[ -s $file ]] || fail "the Jenkinsfile publishes $file, which was not written"
  done < <(grep -oE 'tfculprit-report/[a-z.-]+' "$project/Jenkinsfile.example")
  jq -e '.issues[0].fileName == "main.tf"' tfculprit-report/jenkins-issues.json >/dev/null || fail "no source line"

  step "with a token it comments, and applies what was signed off"
  fails jenkins Plan "${token[@]}" JOB_NAME=live/MR CHANGE_ID="$request" \
    CHANGE_URL="$gitlab/infra/live/-/merge_requests/$request"
  comments 1 "Blocked"
  approve
  merge
  passes jenkins Plan "${token[@]}" JOB_NAME=live/main BRANCH_NAME=main
  passes jenkins Apply "${token[@]}" JOB_NAME=live/main BRANCH_NAME=main
  has_servers jenkins-. image-2 12
  passes jenkins Drift "${token[@]}" JOB_NAME=live/main BRANCH_NAME=main
  logged "which has no drift"
}

install_tools
mkdir "$work/bin" "$work/tools"
ln -s "$binary" "$work/bin/tfculprit"
ln -s "$tools"/conda/bin/{terraform,rsync,jq} "$tools/npm/node_modules/.bin/gitlab-ci-local" "$(command -v node)" "$work/tools"
path_without_binary=$work/tools:/usr/bin:/bin
job_path=$work/bin:$path_without_binary
PATH=$work/tools:$PATH

stand_in=$(cd "$project" && cargo build -q --example gitlab-stand-in --message-format json | jq -r '.executable // empty')
serve "$stand_in"
gitlab=$address
serve "$tools/python/bin/python" -u -m http.server --bind 127.0.0.1 --directory "$work/bin" 0
downloads=$address

check_syntax
check_example
check_matrix
check_component
check_jenkinsfile
step "all passed"
