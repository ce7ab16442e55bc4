# Terraform behind tfculprit. Copy this file to .gitlab-ci.yml, then in the project's settings:
#   1. Add the variable GITLAB_TOKEN: an access token with the api scope, masked but not protected.
#   2. Add TFCULPRIT_URL and TFCULPRIT_SHA256, unless the image below already holds tfculprit.
#   3. Under Merge requests, turn on "Pipelines must succeed".
#   4. For drift checks, add a pipeline schedule for the default branch.
# docs/gitlab.md explains each step. Needs GitLab 16.11 or later.

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [plan, apply, explain]

variables:
  TF_ROOT: . # The folder of the Terraform code.
  TF_IN_AUTOMATION: "true"
  TF_INPUT: "false"

.tools:
  image:
    name: hashicorp/terraform:1.15.5
    entrypoint: [""]
  before_script:
    - |
      if ! command -v tfculprit >/dev/null; then
        tools=$(mktemp -d)
        wget -q -O "$tools/tfculprit" "${TFCULPRIT_URL:?set it, or use an image that holds tfculprit}"
        echo "${TFCULPRIT_SHA256:?set it to the checksum of tfculprit}  $tools/tfculprit" | sha256sum -c -
        chmod +x "$tools/tfculprit"
        export PATH="$tools:$PATH"
      fi

.tfculprit:
  extends: .tools
  artifacts:
    when: always
    paths: [tfculprit-report/]
    reports:
      junit: tfculprit-report/junit.xml
      codequality: tfculprit-report/gitlab-codequality.json

# Comments on the merge request, and fails if the plan is dangerous. No plan file leaves this job.
plan:
  extends: .tfculprit
  stage: plan
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - terraform -chdir="$TF_ROOT" init
    - tfculprit run --out tfculprit-report -- terraform -chdir="$TF_ROOT" plan -lock=false
  artifacts:
    expose_as: tfculprit report
    reports:
      terraform: tfculprit-report/gitlab-terraform.json

# The state may have moved on since the merge request's plan, so this one is gated too. Its sign-off still counts.
plan-merged:
  extends: .tfculprit
  stage: plan
  resource_group: terraform
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
  script:
    - terraform -chdir="$TF_ROOT" init
    - tfculprit run --out tfculprit-report -- terraform -chdir="$TF_ROOT" plan -out=tfplan
  artifacts:
    access: developer # A saved plan holds secrets.
    expire_in: 3 days
    paths: [tfculprit-report/, $TF_ROOT/tfplan, $TF_ROOT/.terraform.lock.hcl]

apply:
  extends: .tfculprit
  stage: apply
  needs: [plan-merged]
  resource_group: terraform
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
      when: manual # Remove this line to apply every plan that passes.
  script:
    - terraform -chdir="$TF_ROOT" init
    - tfculprit run --out tfculprit-report -- terraform -chdir="$TF_ROOT" apply tfplan
  artifacts:
    access: developer # If the backend refused the new state, errored.tfstate is its only copy. It holds secrets.
    paths: [tfculprit-report/, $TF_ROOT/errored.tfstate]

# Keeps an issue open for as long as there is drift.
drift:
  extends: .tfculprit
  stage: plan
  resource_group: terraform
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - terraform -chdir="$TF_ROOT" init
    - tfculprit run --issue --out tfculprit-report -- terraform -chdir="$TF_ROOT" plan -lock=false

# Reads the logs of jobs that failed without a word: a timeout, a lost runner, a failed init.
# It also runs when all is well, to turn its old comment green.
explain:
  extends: .tfculprit
  stage: explain
  dependencies: []
  allow_failure: true
  rules:
    - if: $GITLAB_TOKEN
      when: always
  script:
    - tfculprit check --failed-jobs --skip-no-changes --comment-key failed-jobs --out tfculprit-report
