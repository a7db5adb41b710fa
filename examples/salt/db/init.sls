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

database settings:
  file.managed:
    - name: {{ etc }}/db/db.conf
    - contents: max_connections = {{ pillar['db']['max_connections'] }}
    - require:
      - file: database folder
