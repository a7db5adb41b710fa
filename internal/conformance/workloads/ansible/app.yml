- file: {path: "{{ home }}", state: directory, mode: "0755"}
- template: {src: /opt/app/site.conf, dest: "{{ home }}/{{ site }}.conf"}
  loop: "{{ app.sites }}"
  loop_control: {loop_var: site}
  register: sites
- copy: {dest: "{{ home }}/env", content: "PORT={{ app.port }}\n"}
- file: {path: "{{ home }}/current", state: link, src: "{{ home }}/alpha.conf"}
- shell: echo {{ app_name }} >> {{ home }}/reloads
  when: sites is changed
