site:
  domain: example.com
  port: 8080
