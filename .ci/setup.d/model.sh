# shellcheck shell=bash
# llama.cpp's server, on which the tests run the real model. They download the
# model themselves, into the standard cache.
if [ ! -x "$CI_CACHE/llama.cpp/bin/llama-server" ]; then
	model_conda=$(command -v micromamba || command -v mamba || command -v conda) || {
		echo "llama.cpp comes from conda-forge: install micromamba, mamba or conda" >&2
		exit 1
	}
	rm -rf "$CI_CACHE/llama.cpp"
	"$model_conda" create -q -y -p "$CI_CACHE/llama.cpp" -c conda-forge 'llama.cpp>=9222=cpu*'
fi
export CENTINELA_LLAMA_SERVER="$CI_CACHE/llama.cpp/bin/llama-server"
export CENTINELA_CACHE_DIR="$CI_CACHE/models"
