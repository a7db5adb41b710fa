{% from 'map.jinja' import etc %}

database folder:
  file.directory:
    - name: {{ etc }}/db
    - mode: '0700'
    - makedirs: True

database password:
  file.managed:
    - name: {{ etc }}/db/password
    - contents_pillar: db:password
    - mode: '0600'
    - show_changes: False
    - require:
      - file: database folder
