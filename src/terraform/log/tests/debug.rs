//! `TF_LOG`, alone and with the console log of the same command.

use super::*;
use crate::model::OperationState;
use crate::terraform::log::merge_runs;

/// Puts a date and an hour before lines that start with minutes and seconds.
fn debug_log(command: &str, records: &str) -> String {
    let opening = format!(
        "00:00 [INFO]  OpenTofu version: 1.11.0\n00:00 [INFO]  CLI command args: []string{{\"{command}\"}}\n00:00 [DEBUG] provider: plugin started: pid=7\n"
    );
    let dated = |line: &str| match line.split_once(" [") {
        Some((time, rest)) if time.len() == 5 => format!("2026-03-02T09:{time}.000+0100 [{rest}\n"),
        _ => format!("{line}\n"),
    };
    (opening + records).lines().map(dated).collect()
}

const APPLY: &str = r#"00:01 [DEBUG] Starting graph walk: walkApply
00:02 [DEBUG] google_sql_database.app: applying the planned Create change
"#;
const ERROR: &str = r#"05:02 [ERROR] vertex "google_sql_database.app" error: googleapi: Error 409: The database already exists
05:02 [TRACE] dag/walk: upstream of "google_sql_user.app[\"a\"]" errored, so skipping
05:02 [TRACE] dag/walk: upstream of "output.name (expand)" errored, so skipping
"#;
const EXIT: &str = "05:03 [INFO]  provider: plugin process exited: id=7\n";

#[test]
fn a_debug_log_shows_how_the_command_ended() {
    assert_eq!(told(debug_log("apply", &[APPLY, EXIT].concat())), ["Apply Succeeded"]);
    assert_eq!(told(debug_log("apply", APPLY)), ["Apply Unfinished"]);
    assert_eq!(told(debug_log("apply", EXIT)), ["Apply Unfinished"]);
    let run = &parse(debug_log("apply", &[APPLY, ERROR, EXIT].concat())).runs[0];
    assert_eq!(tell(run), "Apply Failed !google_sql_database.app");
    assert_eq!(run.operations[0].elapsed.unwrap().as_secs(), 300);
    assert_eq!(run.operations[0].started.unwrap().to_string(), "2026-03-02T08:00:02Z");
    assert_eq!(run.never_ran.iter().map(ToString::to_string).collect::<Vec<_>>(), ["google_sql_user.app[\"a\"]"]);
    assert_eq!(run.program(), "tofu");
}

#[test]
fn two_logs_of_one_command_are_one_run_in_either_order() {
    let console = parse(format!("{PLAN}{FAILURE}")).runs;
    let debug = parse(debug_log("init", EXIT) + &debug_log("apply", &[APPLY, ERROR, EXIT].concat())).runs;
    for logs in [vec![console.clone(), debug.clone()], vec![debug, console]] {
        let runs: Vec<_> = merge_runs(logs).iter().map(tell).collect();
        assert_eq!(runs, ["Init Succeeded", "Apply Failed Whole(2) !google_sql_database.app"]);
    }
}

#[test]
fn a_provisioner_of_0_12_is_not_another_command() {
    let opening = |arguments: &str| {
        format!(
            "00:02 [INFO] Terraform version: 0.12.31\n00:02 [INFO] CLI args: []string{{\"terraform\", {arguments}}}\n"
        )
    };
    let records = [APPLY, &opening(r#""internal-plugin", "provisioner""#), EXIT, &opening(r#""plan""#)].concat();
    assert_eq!(told(debug_log("apply", &records)), ["Apply Succeeded", "Plan Unfinished"]);
}

#[test]
fn a_read_is_not_running_until_it_has_its_turn() {
    let records = r#"00:01 [DEBUG] Starting graph walk: walkPlan
00:02 [TRACE] vertex "a_b.queued": starting visit (*tofu.NodePlannableResourceInstance)
00:02 [TRACE] readResourceInstanceState: reading state for a_b.hung["x"]
00:02 [TRACE] readResourceInstanceState: reading state for a_b.done
00:03 [TRACE] vertex "a_b.done": visit complete
09:02 [TRACE] dag/walk: vertex "root" is waiting for "a_b.hung[\"x\"]"
"#;
    let run = &parse(debug_log("plan", records)).runs[0];
    let operations: Vec<_> =
        run.operations.iter().map(|one| (one.address.as_str(), one.state, one.elapsed.unwrap().as_secs())).collect();
    assert_eq!(
        operations,
        [("a_b.hung[\"x\"]", OperationState::Unfinished, 540), ("a_b.done", OperationState::Completed, 1)]
    );
}

#[test]
fn the_end_of_a_trace_is_enough_to_follow_the_waits() {
    let round = |time: &str| {
        let edges = [
            ("root", "a_b.next (expand)"),
            ("a_b.next (expand)", "local.id (expand)"),
            ("local.id (expand)", "a_b.hung (expand)"),
        ];
        edges
            .map(|(from, to)| {
                format!("2026/03/02 09:{time} [TRACE] dag/walk: vertex \"{from}\" is waiting for \"{to}\"\n")
            })
            .concat()
    };
    let over = "2026/03/02 09:00:00 [TRACE] dag/walk: vertex \"root\" is waiting for \"a_b.slow (expand)\"\n";
    let run = &parse([over, &round("00:00"), &round("04:00")].concat()).runs[0];
    let open: Vec<_> = run.operations.iter().map(|one| one.address.as_str()).collect();
    assert_eq!((open, run.never_ran[0].as_str()), (vec!["a_b.hung"], "a_b.next"));
}

#[test]
fn a_request_stays_open_until_it_has_a_good_answer() {
    let provider = "[DEBUG] provider.terraform-provider-aws_v5.99.0_x5:";
    let records = format!(
        r#"00:01 {provider} HTTP Request Sent: rpc.method=GetQueue rpc.service=SQS
  http.request.body=
  | tf_req_id=decoy
   tf_req_id=1 tf_resource_type=aws_sqs_queue
00:02 {provider} HTTP Request Sent: tf_req_id=2 rpc.method="Route 53/GetZone"
00:03 {provider} HTTP Response Received: http.status_code=200 tf_req_id=2
00:04 {provider} retrying request IAM/GetRole, attempt 7: rpc.method=IAM/GetRole tf_req_id=3
00:04 {provider} HTTP Request Sent: rpc.method=IAM/GetRole tf_req_id=3
00:05 {provider} HTTP Response Received: http.status_code=503 tf_req_id=3
00:06 {provider} 2026/03/02 09:00:06 [DEBUG] [aws-sdk-go] DEBUG: Request ec2/DescribeVpcs Details:
00:07 {provider} 2026/03/02 09:00:07 [DEBUG] [aws-sdk-go] DEBUG: Response ec2/DescribeVpcs Details:
"#
    );
    let run = &parse(debug_log("plan", &records)).runs[0];
    let calls: Vec<_> = run
        .open_calls
        .iter()
        .map(|call| (&*call.name, call.resource_type.as_deref(), call.attempts, call.status))
        .collect();
    assert_eq!(calls, [("SQS/GetQueue", Some("aws_sqs_queue"), 1, None), ("IAM/GetRole", None, 7, Some(503))]);
}
