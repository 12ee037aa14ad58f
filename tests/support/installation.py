"""Running what an installation provides, as a user's shell would."""

import os
import subprocess


def output(*command, folder=None, **environment):
    result = subprocess.run(
        command, cwd=folder, env={**os.environ, **environment}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def shell(script, folder, **environment):
    return output("bash", "-euo", "pipefail", "-c", script, folder=folder, **environment)


def compile_and_run(prefix, compiler, source, program, package_name="ferry"):
    package = next(prefix.rglob("ferry.pc")).parent
    flags = output("pkg-config", "--cflags", "--libs", package_name, PKG_CONFIG_PATH=str(package))
    output(*compiler, source, "-o", program, *flags.split(), "-lm")
    return output(program, folder=program.parent, LD_LIBRARY_PATH=str(package.parent))
