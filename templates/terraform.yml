# The jobs of .gitlab-ci.example.yml as a CI/CD component. Include it once for each stack; docs/gitlab.md shows how.
spec:
  inputs:
    name:
      description: Starts the name of each job. Every stack needs its own.
      default: terraform
    root:
      description: The folder of the Terraform code.
      default: .
    image:
      description: Holds the command, and tfculprit unless TFCULPRIT_URL and TFCULPRIT_SHA256 are set.
      default: hashicorp/terraform:1.15.5
    command:
      description: The program to run.
      default: terraform
      options: [terraform, tofu]
    options:
      description: More options for tfculprit run, such as --warn-only.
      default: ""
    plan-stage:
      description: The stage of the plans and the drift check.
      default: test
    apply-stage:
      description: The stage of the apply.
      default: deploy
    apply-when:
      description: Whether a plan that passed waits for a click.
      default: manual
      options: [manual, on_success]
---
.$[[ inputs.name ]]-tfculprit:
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  stage: $[[ inputs.plan-stage ]]
  variables:
    TF_ROOT: $[[ inputs.root ]]
    TF_IN_AUTOMATION: "true"
    TF_INPUT: "false"
  before_script:
    - |
      if ! command -v tfculprit >/dev/null; then
        tools=$(mktemp -d)
        wget -q -O "$tools/tfculprit" "${TFCULPRIT_URL:?set it, or use an image that holds tfculprit}"
        echo "${TFCULPRIT_SHA256:?set it to the checksum of tfculprit}  $tools/tfculprit" | sha256sum -c -
        chmod +x "$tools/tfculprit"
        export PATH="$tools:$PATH"
      fi
  artifacts:
    when: always
    paths: [tfculprit-report/]
    reports:
      junit: tfculprit-report/junit.xml
      codequality: tfculprit-report/gitlab-codequality.json

$[[ inputs.name ]]-plan:
  extends: .$[[ inputs.name ]]-tfculprit
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - $[[ inputs.command ]] -chdir="$TF_ROOT" init
    - >-
      tfculprit run --out tfculprit-report $[[ inputs.options ]]
      -- $[[ inputs.command ]] -chdir="$TF_ROOT" plan -lock=false
  artifacts:
    reports:
      terraform: tfculprit-report/gitlab-terraform.json

$[[ inputs.name ]]-plan-merged:
  extends: .$[[ inputs.name ]]-tfculprit
  resource_group: $[[ inputs.name ]]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
  script:
    - $[[ inputs.command ]] -chdir="$TF_ROOT" init
    - >-
      tfculprit run --out tfculprit-report $[[ inputs.options ]]
      -- $[[ inputs.command ]] -chdir="$TF_ROOT" plan -out=tfplan
  artifacts:
    access: developer # A saved plan holds secrets.
    expire_in: 3 days
    paths: [tfculprit-report/, $TF_ROOT/tfplan, $TF_ROOT/.terraform.lock.hcl]

$[[ inputs.name ]]-apply:
  extends: .$[[ inputs.name ]]-tfculprit
  stage: $[[ inputs.apply-stage ]]
  needs: ["$[[ inputs.name ]]-plan-merged"]
  resource_group: $[[ inputs.name ]]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
      when: $[[ inputs.apply-when ]]
  script:
    - $[[ inputs.command ]] -chdir="$TF_ROOT" init
    - >-
      tfculprit run --out tfculprit-report $[[ inputs.options ]]
      -- $[[ inputs.command ]] -chdir="$TF_ROOT" apply tfplan
  artifacts:
    access: developer # If the backend refused the new state, errored.tfstate is its only copy. It holds secrets.
    paths: [tfculprit-report/, $TF_ROOT/errored.tfstate]

$[[ inputs.name ]]-drift:
  extends: .$[[ inputs.name ]]-tfculprit
  resource_group: $[[ inputs.name ]]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - $[[ inputs.command ]] -chdir="$TF_ROOT" init
    - >-
      tfculprit run --issue --out tfculprit-report $[[ inputs.options ]]
      -- $[[ inputs.command ]] -chdir="$TF_ROOT" plan -lock=false

# It reads the whole pipeline, so its name is fixed: many includes give one job.
tfculprit-explain:
  extends: .$[[ inputs.name ]]-tfculprit
  stage: .post
  dependencies: []
  allow_failure: true
  rules:
    - if: $GITLAB_TOKEN && ($CI_PIPELINE_SOURCE == "merge_request_event" || $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH)
      when: always
  script:
    - tfculprit check --failed-jobs --skip-no-changes --comment-key failed-jobs --out tfculprit-report
