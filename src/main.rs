use std::process::ExitCode;

fn main() -> ExitCode {
    tfculprit::main()
}
