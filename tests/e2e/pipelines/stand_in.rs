//! Serves the tests' GitLab stand-in for `pipelines.sh`: prints its address, and stops when standard input closes.

#[expect(dead_code, reason = "only the tests inject faults")]
#[path = "../../cli/gitlab/stand_in/mod.rs"]
mod stand_in;

fn main() -> std::io::Result<()> {
    println!("{}", stand_in::StandIn::start(None).url);
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).map(drop)
}
