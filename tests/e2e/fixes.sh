#!/usr/bin/env bash
# Applies the fixes that tfculprit offers, with real Terraform, and plans again: nothing may be replaced.
#
# Usage: tests/e2e/fixes.sh BINARY
# Needs git and micromamba. Installs Terraform and jq under TFCULPRIT_TOOLS.
set -euo pipefail

binary=$(realpath "${1:?usage: fixes.sh BINARY}")
tools=${TFCULPRIT_TOOLS:-$HOME/.cache/tfculprit-tools}/fixes-1
[[ -x $tools/bin/terraform ]] || micromamba create -y -q -p "$tools" -c conda-forge terraform=1.15.5 jq=1.8.2
export PATH=$tools/bin:$PATH CHECKPOINT_DISABLE=1 TF_IN_AUTOMATION=1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export TF_CLI_CONFIG_FILE=$work/terraformrc
touch "$TF_CLI_CONFIG_FILE"

fail() {
  cat "$work/out/report.md" >&2
  echo "FAILED: $*" >&2
  exit 1
}

# begin NAME: a new repository, whose main.tf comes from standard input.
begin() {
  scenario=$1
  cd "$(mktemp -d -p "$work")"
  git init -q
  cat >main.tf
}

apply() { terraform init >/dev/null && terraform apply -auto-approve >/dev/null; }

judge() {
  terraform init >/dev/null
  terraform plan -out="$work/tfplan" >/dev/null
  terraform show -json "$work/tfplan" >"$work/plan.json"
  env -i "$binary" check "$work/plan.json" --source . --warn-only --post never --out "$work/out" >/dev/null
}

report() { jq -er ".stacks[0] | $1" "$work/out/report.json"; }

caused_by() {
  judge
  report "[.roots[].cause] | unique == [\"$1\"]" >/dev/null || fail "$scenario: the cause is not $1"
}

# fix LANGUAGE: the first thing to paste in that language.
fix() { report "[.causes[0].fixes[].snippet | select(.language == \"$1\")][0].text"; }

# left DELETIONS CREATIONS: what the plan still does, besides replacing nothing.
left() {
  judge
  report ".counts | .replace == 0 and .delete == $1 and .create == $2" >/dev/null || fail "$scenario: the fix did not work"
  echo "fixes: $scenario"
}

begin "renamed resources and a renamed module" <<'TF'
resource "terraform_data" "queue" { input = "orders" }
resource "terraform_data" "alarm" { triggers_replace = terraform_data.queue.id }
module "store" { source = "./store" }
TF
mkdir store
cat >store/main.tf <<'TF'
resource "terraform_data" "shard" {
  for_each = toset(["a", "b \"2\""])
  input    = "shard-${each.key}"
}
TF
apply
sed -i 's/"queue"/"orders"/; s/data\.queue/data.orders/; s/"store" {/"archive" {/' main.tf
caused_by renamed
fix hcl >moved.tf
left 0 0

list_of() {
  begin "$1" <<'TF'
locals { users = ["ana", "bo", "chen", "dara"] }
resource "terraform_data" "home" {
  count            = length(local.users)
  triggers_replace = "/home/${local.users[count.index]}"
}
resource "terraform_data" "key" {
  count            = length(local.users)
  triggers_replace = terraform_data.home[count.index].id
}
TF
  apply
  sed -i "$2" main.tf
  caused_by index-shift
}

switch_to_for_each() {
  fix hcl >moved.tf
  sed -i 's/count  *= length/for_each = toset/; s/local.users\[count.index\]/each.key/; s/count.index/each.key/' main.tf
}

list_of "an item removed, fixed with moved blocks" 's/"bo", //'
switch_to_for_each
left 2 0

list_of "an item inserted, fixed with moved blocks" 's/"bo", /"al", "bo", /'
switch_to_for_each
left 0 2

list_of "two items removed, fixed in the state" 's/"ana", //; s/"chen", //'
fix sh | bash -e >/dev/null
left 4 0

list_of "an item inserted, fixed in the state" 's/"bo", /"al", "bo", /'
fix sh | bash -e >/dev/null
left 0 2

begin "a hashed template that was applied with CRLF" <<'TF'
resource "terraform_data" "server" {
  count            = 2
  triggers_replace = sha1(templatefile("${path.module}/boot scripts/init.sh", { name = "web-${count.index}" }))
}
TF
mkdir "boot scripts"
# shellcheck disable=SC2016
printf '#!/bin/sh\r\nhostname ${name}\r\n' >"boot scripts/init.sh"
apply
sed -i 's/\r$//' "boot scripts/init.sh"
git add "boot scripts"
caused_by line-endings
fix text >>.gitattributes
rm -r "boot scripts"
git checkout -q -- "boot scripts"
left 0 0

begin "a tainted resource" <<<'resource "terraform_data" "cluster" { for_each = toset(["it'\''s"]) }'
apply
terraform taint "terraform_data.cluster[\"it's\"]" >/dev/null
caused_by tainted
fix sh | bash -e >/dev/null
left 0 0
