# shellcheck shell=bash
# Whether these arguments name manifests, and so leave capi-check.yaml aside.
gives_manifests() {
  local argument
  for argument; do
    case ${argument%%=*} in
      -f* | -k* | --filename | --kustomize | --chart | --flux | --argocd | --render | --delete) return 0 ;;
    esac
  done
  return 1
}

# Whether a hook is to read the whole repository: neither the arguments, the work tree nor the revision $1 say otherwise.
lacks_targets() {
  local tip=${1%%...*}
  shift
  ! gives_manifests "$@" && [[ " $*" != *" --config"* && " $*" != *" --target"* && ! -e capi-check.yaml ]] &&
    ! git cat-file -e "$tip:./capi-check.yaml" 2>/dev/null
}
