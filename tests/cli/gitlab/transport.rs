//! Servers that are slow to agree, broken, moved or behind TLS.

use std::net::TcpListener;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::PrivatePkcs8KeyDer;

use super::stand_in::{Fault, Response, error};
use super::*;

const MUST_POST: &[&str] = &["--post", "always", "clean.json"];

fn writes(project: &Project) -> usize {
    project.gitlab.state().requests.iter().filter(|request| request.method == "POST").count()
}

#[test]
fn a_rate_limit_is_waited_out() {
    let project = Project::new();
    let limited = Fault::Refuse(Response::new(429, "Retry later\n").with("Retry-After", 0));
    project.gitlab.state().faults.extend([("GET", "/user", limited.clone()), ("POST", "/notes", limited)]);
    expect(project.job(&[], MUST_POST), 0, "Posted");
    assert_eq!((writes(&project), project.comments().len()), (2, 1));
}

#[test]
fn a_wait_too_long_for_a_job_is_not_cut_short() {
    for wait in ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        let project = Project::new();
        let limited = Fault::Refuse(Response::new(429, "Retry later\n").with("Retry-After", wait));
        project.gitlab.state().faults.push(("POST", "/notes", limited));
        expect(project.job(&[], MUST_POST), 3, "Retry later");
        assert_eq!(writes(&project), 1);
    }
}

#[test]
fn retries_are_bounded_and_the_failure_is_loud() {
    let project = Project::new();
    let down = ("POST", "/notes", Fault::Refuse(Response::new(503, "").with("Retry-After", 0)));
    project.gitlab.state().faults = vec![down; 100];
    expect(project.job(&[], &["clean.json"]), 0, "COULD NOT POST");
    assert_eq!(writes(&project), 4);
    expect(project.job(&[], MUST_POST), 3, "503");
    expect(project.job(&[], &["--post", "always", "blocked.json"]), 1, "503");
}

#[test]
fn a_write_whose_answer_was_lost_is_not_repeated() {
    for answer in [Some(error(502, "Bad Gateway")), None] {
        let project = Project::new();
        project.gitlab.state().faults.push(("POST", "/notes", Fault::AfterWrite(answer)));
        expect(project.job(&[], &["--post", "always", "blocked.json"]), 1, "#note_1");
        assert_eq!(writes(&project), 1);
    }
}

#[test]
fn the_token_does_not_follow_a_redirect() {
    let (project, elsewhere) = (Project::new(), StandIn::start(None));
    let moved = Response::new(302, "").with("Location", format!("{}/api/v4/user", elsewhere.url));
    project.gitlab.state().faults.push(("GET", "/user", Fault::Refuse(moved)));
    expect(project.job(&[], MUST_POST), 3, &elsewhere.url);
    assert!(elsewhere.state().requests.is_empty());
}

#[test]
fn each_refusal_says_what_to_fix() {
    let project = Project::new();
    expect(project.job(&[("GITLAB_TOKEN", "expired-token")], MUST_POST), 3, "wrong, expired or revoked");
    expect(project.job(&[("GITLAB_TOKEN", "two\nlines")], MUST_POST), 3, "line break");
    expect(project.job(&[("CI_MERGE_REQUEST_IID", "9")], MUST_POST), 3, "--mr");
    expect(project.job(&[("GITLAB_BASE_URL", "127.0.0.1")], MUST_POST), 3, "does not start with");

    let no_scope = Response::new(403, json!({"error": "insufficient_scope"}));
    project.gitlab.state().faults.push(("POST", "/notes", Fault::Refuse(no_scope)));
    assert_has(&expect(project.job(&[], MUST_POST), 3, "insufficient_scope").stderr, "Reporter");

    project.gitlab.state().faults.push(("GET", "/user", Fault::Refuse(Response::new(200, "<html>Sign in</html>"))));
    expect(project.job(&[], MUST_POST), 3, "sign-in page");

    project.gitlab.state().prefix = "/gitlab".to_owned();
    assert!(!expect(project.job(&[], MUST_POST), 3, "path prefix").stderr.contains("DOCTYPE"));
}

#[test]
fn a_server_that_hangs_up_is_named() {
    let (project, listener) = (Project::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let outcome = expect(project.job(&[("CI_API_V4_URL", &url)], MUST_POST), 3, "no answer from");
    assert_has(&outcome.stderr, &url);
    assert_eq!(outcome.report()["verdict"], "pass");
}

#[test]
fn the_token_is_not_printed_even_if_the_server_repeats_it() {
    let project = Project::new();
    project.gitlab.state().faults.push(("GET", "/user", Fault::Refuse(error(400, "bad header token-of-bot"))));
    let outcome = expect(project.job(&[], MUST_POST), 3, "bad header");
    assert!(!format!("{}{}", outcome.stdout, outcome.stderr).contains(TOKEN.1));
}

#[test]
fn a_proxy_is_used_unless_the_host_is_exempt() {
    let (project, proxy) = (Project::new(), Project::new());
    let through_proxy = ("HTTP_PROXY", proxy.gitlab.url.as_str());
    project.job(&[through_proxy], MUST_POST);
    assert_eq!((project.comments().len(), proxy.comments().len()), (0, 1));
    project.job(&[through_proxy, ("NO_PROXY", "127.0.0.1")], MUST_POST);
    assert_eq!(project.comments().len(), 1);
}

/// Over TLS, with the CA's certificate in `ca.pem`.
fn with_private_ca(serve_the_ca_itself: bool) -> Project {
    let parameters = |name| {
        let mut parameters = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        parameters.distinguished_name.push(DnType::CommonName, name);
        parameters
    };
    let mut authority = parameters("Private CA");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let signed = parameters("GitLab").signed_by(&key, &authority).unwrap();
    let (certificate, key) =
        if serve_the_ca_itself { (authority.der(), authority.key()) } else { (signed.der(), &key) };
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    let config = ServerConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions();
    let config = config.unwrap().with_no_client_auth().with_single_cert(vec![certificate.clone()], key);
    let project = Project::on(StandIn::start(Some(config.unwrap())));
    project.workspace.write("ca.pem", authority.pem());
    project
}

#[test]
fn a_private_ca_is_trusted_once_it_is_named() {
    let project = with_private_ca(false);
    expect(project.job(&[], MUST_POST), 3, "CI_SERVER_TLS_CA_FILE");
    expect(project.job(&[("CI_SERVER_TLS_CA_FILE", "clean.json")], MUST_POST), 3, "holds no certificate");
    assert!(project.gitlab.state().requests.is_empty());

    let named = ("CI_SERVER_TLS_CA_FILE", "ca.pem");
    expect(project.job(&[named], MUST_POST), 0, "Posted");
    expect(project.job(&[("SSL_CERT_FILE", "ca.pem")], MUST_POST), 0, "Updated");
    let no_store = ("SSL_CERT_FILE", "/dev/null");
    expect(project.job(&[named, no_store], MUST_POST), 0, "Updated");
}

#[test]
fn a_ca_that_serves_as_its_own_server_is_explained() {
    expect(with_private_ca(true).job(&[("CI_SERVER_TLS_CA_FILE", "ca.pem")], MUST_POST), 3, "CA:FALSE");
}
