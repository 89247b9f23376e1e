fn main() -> std::process::ExitCode {
    counsel::cli::main()
}
