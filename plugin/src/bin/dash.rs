//! `kubectl-capi-check`, for running the plugin without kubectl.

fn main() -> std::process::ExitCode {
    kubectl_capi_check::main()
}
