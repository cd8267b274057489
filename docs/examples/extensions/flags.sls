flags-folder:
  file.directory:
    - name: {{ salt['config.get']('flags:folder', '/etc/flags') }}

dark_mode:
  flags.present:
    - value: beta
    - require:
        - file: flags-folder
