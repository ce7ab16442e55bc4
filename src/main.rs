use std::process::ExitCode;

/// A large plan is a great many small values, which the C library allocates slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    tfculprit::main()
}
