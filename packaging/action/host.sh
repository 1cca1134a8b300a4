# shellcheck shell=bash
# Points gh at the server of this job. Left alone it would send an Enterprise Server's token to github.com.
export GH_HOST=${GITHUB_SERVER_URL#*://} GH_ENTERPRISE_TOKEN=$GH_TOKEN
