# SPDX-License-Identifier: LGPL-2.1-or-later
install_subdir('.', install_dir: home_dir, strip_directory: true,
  exclude_files: ['meson.build'],
  exclude_directories: ['__pycache__', 'command/__pycache__', 'command/fleet/__pycache__',
                        'command/motion/__pycache__', 'command/pictures/__pycache__'],
)

pythons = []
foreach name : get_option('pythons')
  pythons += find_program(name)
endforeach
if pythons.length() == 0
  pythons += get_option('wheel') ? import('python').find_installation() : python
endif
asked = run_command(pythons[0], '-c', 'import nanobind; print(nanobind.__path__[0])', check: false)
if (get_option('wheel') or standalone) and asked.returncode() != 0
  error('The Python module needs nanobind. Install it with pip.')
endif
have_module = get_option('library') and asked.returncode() == 0
summary('Python module', have_module ? 'yes' : 'no: it needs nanobind, and -Dlibrary=true')
if not have_module
  subdir_done()
endif

nanobind = asked.stdout().strip()
nanobind_source = configure_file(output: 'nanobind.cpp', capture: true,
                                 command: ['echo', '#include <nb_combined.cpp>'])
python_modules = []
foreach interpreter : pythons
  facts = run_command(interpreter, '-c',
    'import sys, sysconfig as s; print(sys.version_info.minor, s.get_config_var("EXT_SUFFIX"), s.get_path("include"), sep="\\n")',
    check: true,
  ).stdout().strip().split('\n')
  # From 3.12 on, one module serves every later Python.
  is_stable = facts[0].to_int() >= 12 and not facts[1].contains('t-')
  python_modules += shared_module('_native' + (is_stable ? '.abi3' : facts[1].replace('.so', '')),
    '../native.cpp', nanobind_source,
    name_prefix: '',
    cpp_args: ['-isystem' + facts[2], '-isystem' + nanobind / 'include',
               '-isystem' + nanobind / 'ext/robin_map/include', '-isystem' + nanobind / 'src',
               '-DNDEBUG', '-DNB_DOMAIN=clearframe', '-fno-strict-aliasing',
               '-Wno-missing-field-initializers', is_stable ? '-DPy_LIMITED_API=0x030C0000' : []],
    include_directories: project_inc,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: ['optimization=2'],
    link_with: libclearframe,
    link_args: [runtime_link_args, '-Wl,--exclude-libs,ALL',
                '-Wl,-rpath,$ORIGIN/' + (get_option('wheel') ? 'lib' : '../..' / library_dir)],
    install: true,
    install_dir: home_dir,
  )
endforeach
alias_target('python-module', python_modules)
