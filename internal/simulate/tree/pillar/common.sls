role: {{ grains['role'] }}
ntp:
  servers:
    - ntp1.{{ grains['datacenter'] }}.example.com
    - ntp2.{{ grains['datacenter'] }}.example.com
users:
{%- for name in ['ana', 'ben', 'cleo'] %}
  {{ name }}:
    uid: {{ 2000 + loop.index }}
    shell: /bin/bash
{%- endfor %}
