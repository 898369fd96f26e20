use std::process::ExitCode;

fn main() -> ExitCode {
    helm_values_why::cli::run(std::env::args_os().skip(1).collect()).into()
}
