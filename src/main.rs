fn main() -> std::process::ExitCode {
    mcpscore::run(std::env::args_os())
}
