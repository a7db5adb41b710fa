{% from tpldir ~ '/map.jinja' import app with context %}
{% set home = '/tmp/out/' ~ grains['id'] ~ '/' ~ sls %}
{{ sls }}-home:
  file.directory:
    - name: {{ home }}
    - makedirs: True
    - mode: '0755'
{% for site in app.sites %}
{{ sls }}-{{ site }}:
  file.managed:
    - name: {{ home }}/{{ site }}.conf
    - source: salt://{{ tpldir }}/site.conf
    - template: jinja
    - context: {site: {{ site }}, app: {{ app | json }}}
    - require:
      - file: {{ sls }}-home
    - onchanges_in:
      - cmd: {{ sls }}-reload
{% endfor %}
{{ sls }}-env:
  file.managed:
    - name: {{ home }}/env
    - contents: PORT={{ app.port }}
{{ sls }}-current:
  file.symlink:
    - name: {{ home }}/current
    - target: {{ home }}/alpha.conf
{{ sls }}-reload:
  cmd.run:
    - name: echo {{ sls }} >> {{ home }}/reloads
