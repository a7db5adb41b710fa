{% from 'map.jinja' import etc %}

motd:
  file.managed:
    - name: {{ etc }}/motd
    - contents: {{ grains['id'] }} is managed by Brine.
    - makedirs: True
