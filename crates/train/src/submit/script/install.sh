# shellcheck shell=sh
# Installs the requirements file $2 into a virtual environment under $1, on top of the packages that the image has.
set -e
environment=$1/python
python=$(command -v python || command -v python3) || { echo "ERROR: --requirements needs Python in the image" >&2 && exit 1; }
"$python" -m venv --without-pip --system-site-packages "$environment"
packages=$("$environment/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
# The image's Python may be a virtual environment too, whose packages the new one would not see.
"$python" -c 'import site; print(f"import site; list(map(site.addsitedir, {site.getsitepackages()}))")' >"$packages/image.pth"
"$environment/bin/python" -c 'import pip' 2>/dev/null || "$environment/bin/python" -m ensurepip
"$environment/bin/python" -m pip install --disable-pip-version-check --no-cache-dir --no-input --requirement "$2"
# The image's own commands name its Python by path, and find the packages through PYTHONPATH. torchrun reads PYTHON_EXEC.
echo "export PATH=$environment/bin:\$PATH PYTHONPATH=$packages\${PYTHONPATH:+:\$PYTHONPATH} PYTHON_EXEC=$environment/bin/python" >"$1/activate"
