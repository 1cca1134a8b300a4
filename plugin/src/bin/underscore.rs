//! `kubectl-capi_check`, which kubectl runs for `kubectl capi-check`.

fn main() -> std::process::ExitCode {
    kubectl_capi_check::main()
}
