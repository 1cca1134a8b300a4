//! `kubectl_complete-capi_check`, which kubectl runs to complete `kubectl capi-check`.

fn main() {
    kubectl_capi_check::complete();
}
