#!/bin/sh
# Installs the programs that tests and linting need into .tools, once per version.
#
# usage: scripts/tools.sh TOOL...      (moto, aws, cdk, rie, kube, terraform, ocsf, trino, duckdb, s5cmd, lint, chromium)
#
# A tool that cannot be installed is a warning, and its tests skip.
# Under CI=true it is an error.
set -eu

cd "$(dirname "$0")/.."
tools=$PWD/.tools

version_of() {
	case $1 in
	moto) echo 5.1.22 ;;
	aws) echo 2.36.47 ;;
	cdk) echo 2.1149.0 ;; # later releases drop Node 20
	rie) echo v0.0.0-20261030222936-bef5c4ba774d ;;
	kube) echo 1.34.3 ;;
	terraform) echo 1.15.5 ;;
	ocsf) echo v0.8.0 ;;
	trino) echo 434 ;;
	duckdb) echo 1.5.1 ;;
	s5cmd) echo 2.3.0 ;;
	lint) echo 2.12.2 ;;
	*) echo "unknown tool $1; the tools are moto, aws, cdk, rie, kube, terraform, ocsf, trino, duckdb, s5cmd, lint and chromium" >&2 && return 1 ;;
	esac
}
cfn_lint=1.47
etcd=3.4.16
aws_provider=6.46.0
ocsf_schema=1.8.0

has() { command -v "$1" >/dev/null 2>&1; }

# conda_env FOLDER PACKAGE...
conda_env() {
	prefix=$1
	shift
	for installer in micromamba mamba conda; do
		has $installer || continue
		rm -rf "$prefix"
		$installer create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" && return
	done
	return 1
}

# in_env TOOL PACKAGE-VERSION
in_env() { ls "$tools/$1/conda-meta/$2"-*.json >/dev/null 2>&1; }

# python_env FOLDER REQUIREMENT...
python_env() {
	prefix=$1
	shift
	rm -rf "$prefix"
	has python3 && python3 -m venv "$prefix" && "$prefix/bin/python" -m pip install --quiet "$@"
}

install_moto() {
	if ! "$tools/moto/bin/python" -c "import cfnlint, moto.server; assert moto.__version__ == '$1'" 2>/dev/null; then
		conda_env "$tools/moto" python=3.12 "moto=$1" "cfn-lint=$cfn_lint" flask flask-cors jsonpath-ng ||
			python_env "$tools/moto" "moto[server]==$1" "cfn-lint==$cfn_lint.*" || return 1
	fi
	# The launcher in conda-forge's cfn-lint names a module that does not exist.
	cat >"$tools/bin/cfn-lint" <<-'END'
		#!/bin/sh
		exec "$(dirname "$0")/../moto/bin/python" -c 'import sys; from cfnlint.runner import main; sys.argv[0] = "cfn-lint"; main()' "$@"
	END
	chmod +x "$tools/bin/cfn-lint"
}

install_aws() {
	in_env aws "awscli-$1" && return
	conda_env "$tools/aws" python=3.12 "awscli=$1"
}

install_cdk() {
	has npm && npm install --silent --no-audit --no-fund --save-exact --prefix "$tools/cdk" "aws-cdk@$1"
}

install_rie() {
	GOBIN=$tools/bin go install "github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie@$1"
}

install_kube() {
	in_env kube "kubernetes-server-$1" && return
	conda_env "$tools/kube" "kubernetes-server=$1" "kubernetes-client=$1" "etcd=$etcd"
}

install_terraform() {
	in_env terraform "terraform-$1" && return
	conda_env "$tools/terraform" "terraform=$1" "terraform-provider-aws=$aws_provider"
}

# The toolkit's module holds the compiled schema, which the program does not.
install_ocsf() {
	module=github.com/ocsf/ocsf-toolkit
	GOBIN=$tools/bin go install "$module/cmd/ocsf-toolkit@$1" &&
		cat "$(go env GOMODCACHE)/$module@$1/test/schema_v$ocsf_schema.json" >"$tools/ocsf-schema.json"
}

install_duckdb() {
	in_env duckdb "duckdb-cli-$1" && return
	conda_env "$tools/duckdb" "duckdb-cli=$1"
}

install_s5cmd() {
	in_env s5cmd "s5cmd-$1" && return
	conda_env "$tools/s5cmd" "s5cmd=$1"
}

install_trino() {
	in_env trino "trino-server-$1" && return
	conda_env "$tools/trino" "trino-server=$1"
}

install_lint() {
	in_env lint "golangci-lint-$1" && return
	conda_env "$tools/lint" "golangci-lint=$1" ||
		GOBIN=$tools/lint/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$1"
}

# Chromium is the system's package, so it has no pin and no stamp. Only CI is asked for sudo.
install_chromium() {
	has apt-get || return 1
	if [ "$(id -u)" = 0 ]; then
		set -- env
	elif [ "${CI:-}" = true ]; then
		set -- sudo -n env
	else
		return 1
	fi
	echo "Installing chromium with apt-get" >&2
	"$@" apt-get -qq update &&
		"$@" DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends chromium fonts-liberation >/dev/null
}

failed() {
	echo "Could not install $1; docs/testing.md lists what each tool needs." >&2
	[ "${CI:-}" != true ] || exit 1
}

mkdir -p "$tools/bin"
for tool in "$@"; do
	if [ "$tool" = chromium ]; then
		has chromium || install_chromium || failed chromium
		continue
	fi
	version=$(version_of "$tool")
	stamp=$tools/$tool.version
	[ "$(cat "$stamp" 2>/dev/null)" = "$version" ] && continue
	echo "Installing $tool $version into .tools" >&2
	if "install_$tool" "$version"; then
		echo "$version" >"$stamp"
	else
		failed "$tool"
	fi
done
