# What the tree of ten apps does, as a play.
- hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: /usr/bin/python3
    defaults: "{{ lookup('file', '/opt/app/defaults.yaml') | from_yaml }}"
  vars_files: [/srv/pillar/apps.sls]
  tasks:
    - include_tasks: app.yml
      loop: "{{ apps | list }}"
      loop_control: {loop_var: app_name}
      vars:
        app: "{{ defaults | combine(apps[app_name], recursive=true) }}"
        home: /tmp/played/{{ app_name }}
        grains: {id: solo}
