{% from 'map.jinja' import etc %}

site configuration:
  file.managed:
    - name: {{ etc }}/site.conf
    - source: salt://web/site.conf.jinja
    - template: jinja
    - makedirs: True

reload the site:
  cmd.run:
    - name: echo reloaded
    - onchanges:
      - file: site configuration
