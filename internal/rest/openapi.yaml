openapi: 3.0.3
info:
  title: Brine's REST API
  description: Salt's rest_cherrypy interface. Replies are JSON, or YAML if Accept prefers application/x-yaml.
  version: set when served
security: [{token: []}, {bearer: []}, {cookie: []}]
paths:
  /:
    get:
      operationId: welcome
      summary: List the clients. A browser gets the app, or is sent to the console.
      security: []
      responses:
        '200':
          description: The greeting and the clients.
          content: {application/json: {schema: {$ref: '#/components/schemas/Return'}}}
        default: {$ref: '#/components/responses/Refused'}
    post:
      operationId: run
      summary: Run commands in order.
      requestBody: {$ref: '#/components/requestBodies/Commands'}
      responses:
        '200': {$ref: '#/components/responses/Results'}
        default: {$ref: '#/components/responses/Refused'}
  /run:
    post:
      operationId: runOnce
      summary: Run commands that each carry credentials or a token.
      security: []
      requestBody: {$ref: '#/components/requestBodies/CommandsWithCredentials'}
      responses:
        '200': {$ref: '#/components/responses/Results'}
        default: {$ref: '#/components/responses/Refused'}
  /login:
    get:
      operationId: explainLogin
      summary: Say that a login is needed.
      security: []
      responses:
        '200':
          description: A reminder.
          content: {application/json: {schema: {$ref: '#/components/schemas/Return'}}}
        default: {$ref: '#/components/responses/Refused'}
    post:
      operationId: login
      summary: Get a token, which is also set as X-Auth-Token and as the cookie.
      security: []
      requestBody: {$ref: '#/components/requestBodies/Credentials'}
      responses:
        '200':
          description: The session.
          content: {application/json: {schema: {$ref: '#/components/schemas/Session'}}}
        default: {$ref: '#/components/responses/Refused'}
  /logout:
    post:
      operationId: logout
      summary: End the token, on every master.
      responses:
        '200':
          description: The token has ended.
          content: {application/json: {schema: {$ref: '#/components/schemas/Return'}}}
        default: {$ref: '#/components/responses/Refused'}
    get:
      operationId: logoutByGet
      summary: The same, as Rundeck asks for it.
      responses:
        '200':
          description: The token has ended.
          content: {application/json: {schema: {$ref: '#/components/schemas/Return'}}}
        default: {$ref: '#/components/responses/Refused'}
  /token:
    post:
      operationId: issueToken
      summary: Get a token, without a cookie.
      security: []
      requestBody: {$ref: '#/components/requestBodies/Credentials'}
      responses:
        '200':
          description: The tokens.
          content: {application/json: {schema: {$ref: '#/components/schemas/Tokens'}}}
        default: {$ref: '#/components/responses/Refused'}
  /minions:
    get:
      operationId: listMinions
      summary: Run grains.items on the minions.
      responses:
        '200': {$ref: '#/components/responses/Results'}
        default: {$ref: '#/components/responses/Refused'}
    post:
      operationId: startJobs
      summary: Start commands with the client local_async.
      requestBody: {$ref: '#/components/requestBodies/Commands'}
      responses:
        '202':
          description: For each command, its jid and minions; under _links, where its job is.
          content: {application/json: {schema: {$ref: '#/components/schemas/Results'}}}
        default: {$ref: '#/components/responses/Refused'}
  /minions/{mid}:
    get:
      operationId: showMinion
      summary: Run grains.items on one minion.
      parameters: [{name: mid, in: path, required: true, description: A minion's id., schema: {type: string}}]
      responses:
        '200': {$ref: '#/components/responses/Results'}
        default: {$ref: '#/components/responses/Refused'}
  /jobs:
    get:
      operationId: listJobs
      summary: List the jobs that the user may see, by jid.
      responses:
        '200': {$ref: '#/components/responses/Results'}
        default: {$ref: '#/components/responses/Refused'}
  /jobs/{jid}:
    get:
      operationId: showJob
      summary: Show a job, and what its minions have returned.
      parameters: [{name: jid, in: path, required: true, description: A job's id., schema: {type: string}}]
      responses:
        '200':
          description: The job.
          content: {application/json: {schema: {$ref: '#/components/schemas/Job'}}}
        default: {$ref: '#/components/responses/Refused'}
  /keys:
    get:
      operationId: listKeys
      summary: List the ids, by the status of their keys.
      responses:
        '200':
          description: Lists of ids.
          content: {application/json: {schema: {$ref: '#/components/schemas/Return'}}}
        default: {$ref: '#/components/responses/Refused'}
    post:
      operationId: generateKey
      summary: Make and accept a key for a minion.
      security: []
      requestBody: {$ref: '#/components/requestBodies/NewKey'}
      responses:
        '200':
          description: A tar archive of minion.pem and minion.pub.
          content: {application/x-tar: {schema: {type: string, format: binary}}}
        default: {$ref: '#/components/responses/Refused'}
  /keys/{mid}:
    get:
      operationId: showKey
      summary: Show the fingerprint of a minion's key.
      parameters: [{name: mid, in: path, required: true, description: A minion's id., schema: {type: string}}]
      responses:
        '200':
          description: The fingerprint, under its status.
          content: {application/json: {schema: {$ref: '#/components/schemas/Return'}}}
        default: {$ref: '#/components/responses/Refused'}
  /hook:
    post:
      operationId: hook
      summary: Fire the event salt/netapi/hook. With webhook_disable_auth it needs no token.
      requestBody: {$ref: '#/components/requestBodies/Anything'}
      responses:
        '200': {$ref: '#/components/responses/Fired'}
        default: {$ref: '#/components/responses/Refused'}
  /hook/{tag}:
    post:
      operationId: hookWithTag
      summary: Fire an event below salt/netapi/hook. With webhook_disable_auth it needs no token.
      parameters: [{name: tag, in: path, required: true, description: The rest of the tag. It may hold slashes., schema: {type: string}}]
      requestBody: {$ref: '#/components/requestBodies/Anything'}
      responses:
        '200': {$ref: '#/components/responses/Fired'}
        default: {$ref: '#/components/responses/Refused'}
  /events:
    get:
      operationId: streamEvents
      summary: Follow the events that the user may see.
      parameters:
      - {name: Last-Event-ID, in: header, description: Resume after this event., schema: {type: integer}}
      - {name: token, in: query, description: The token of a client that cannot set a header., schema: {type: string}}
      responses:
        '200':
          description: Server-sent events, whose data is JSON with tag and data.
          content: {text/event-stream: {schema: {type: string}}}
        default: {$ref: '#/components/responses/Refused'}
  /stats:
    get:
      operationId: showStats
      summary: Show the API's traffic. With stats_disable_auth it needs no token.
      responses:
        '200':
          description: The figures.
          content: {application/json: {schema: {$ref: '#/components/schemas/Object'}}}
        default: {$ref: '#/components/responses/Refused'}
  /metrics:
    get:
      operationId: showMetrics
      summary: Show the master's metrics.
      responses:
        '200':
          description: Prometheus's text format.
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: '#/components/responses/Refused'}
  /healthz:
    get:
      operationId: showAlive
      summary: Answer while the API runs.
      security: []
      responses:
        '200':
          description: The API runs.
          content: {application/json: {schema: {$ref: '#/components/schemas/Return'}}}
        default: {$ref: '#/components/responses/Refused'}
  /readyz:
    get:
      operationId: showReady
      summary: Answer 200 while the master is ready, and 503 otherwise.
      security: []
      responses:
        '200':
          description: The master is ready.
          content: {application/json: {schema: {$ref: '#/components/schemas/Return'}}}
        default: {$ref: '#/components/responses/Refused'}
  /openapi.json:
    get:
      operationId: describe
      summary: Return this description.
      security: []
      responses:
        '200':
          description: The description.
          content: {application/json: {schema: {$ref: '#/components/schemas/Object'}}}
        default: {$ref: '#/components/responses/Refused'}
components:
  securitySchemes:
    token: {type: apiKey, in: header, name: X-Auth-Token}
    bearer: {type: http, scheme: bearer}
    cookie: {type: apiKey, in: cookie, name: session_id, description: Not from a page on another origin.}
  requestBodies:
    Commands:
      required: true
      content:
        application/json:
          schema:
            oneOf:
            - {$ref: '#/components/schemas/Command'}
            - {type: array, items: {$ref: '#/components/schemas/Command'}}
        application/x-www-form-urlencoded: {schema: {$ref: '#/components/schemas/Command'}}
    CommandsWithCredentials:
      required: true
      content:
        application/json:
          schema:
            oneOf:
            - {$ref: '#/components/schemas/CommandWithCredentials'}
            - {type: array, items: {$ref: '#/components/schemas/CommandWithCredentials'}}
        application/x-www-form-urlencoded: {schema: {$ref: '#/components/schemas/CommandWithCredentials'}}
    Credentials:
      required: true
      content:
        application/json: {schema: {$ref: '#/components/schemas/Credentials'}}
        application/x-www-form-urlencoded: {schema: {$ref: '#/components/schemas/Credentials'}}
    NewKey:
      required: true
      content:
        application/json: {schema: {$ref: '#/components/schemas/NewKey'}}
        application/x-www-form-urlencoded: {schema: {$ref: '#/components/schemas/NewKey'}}
    Anything:
      required: false
      content:
        application/json: {schema: {$ref: '#/components/schemas/Object'}}
        application/x-www-form-urlencoded: {schema: {$ref: '#/components/schemas/Object'}}
  responses:
    Results:
      description: One result for each command. A function that fails is still a 200.
      content: {application/json: {schema: {$ref: '#/components/schemas/Results'}}}
    Fired:
      description: The event is stored.
      content: {application/json: {schema: {type: object, properties: {success: {type: boolean}}}}}
    Refused:
      description: >-
        400 for a malformed request or a client that is not enabled; 401 for a bad login, a bad token or a call outside
        the user's rules; 403 for an address outside authorized_ips; 408, 413 or 415 for a body that is too slow, too large
        or of another type; 429 for too many logins; 503 while the master is away.
      content: {application/json: {schema: {$ref: '#/components/schemas/Refusal'}}}
  schemas:
    CommandWithCredentials:
      allOf:
      - {$ref: '#/components/schemas/Command'}
      - {$ref: '#/components/schemas/Login'}
    NewKey:
      allOf:
      - {$ref: '#/components/schemas/Login'}
      - type: object
        required: [mid]
        properties:
          mid: {type: string}
          force: {type: boolean, description: Replace an accepted key.}
    Login:
      anyOf:
      - {$ref: '#/components/schemas/Credentials'}
      - {type: object, required: [token], properties: {token: {type: string}}}
    Command:
      type: object
      description: Other fields are the named arguments of a runner or wheel function.
      required: [fun]
      additionalProperties: true
      properties:
        client:
          type: string
          description: Must be in netapi_enable_clients. Only POST /minions goes without.
          enum: [local, local_async, local_batch, local_subset, runner, runner_async, wheel, wheel_async]
        fun: &texts {oneOf: [{type: string}, {type: array, items: {type: string}}]}
        tgt: *texts
        tgt_type: {type: string, default: glob}
        expr_form: {type: string, deprecated: true, description: The old name of tgt_type.}
        arg: {type: array, items: {}}
        kwarg: {type: object}
        timeout: {type: number, description: Seconds.}
        full_return: {type: boolean, description: Add the jid and the return code.}
        batch: {type: string, nullable: true, description: A count or a percentage for local_batch.}
        subset: {type: integer, description: How many minions local_subset picks.}
    Credentials:
      type: object
      required: [username, password, eauth]
      properties:
        username: {type: string}
        password: {type: string, format: password}
        eauth: {type: string, description: A key of external_auth.}
        token_expire: {type: integer, description: Seconds. A longer life needs token_expire_user_override.}
    Session:
      type: object
      properties:
        return:
          type: array
          items:
            type: object
            properties:
              token: {type: string}
              user: {type: string}
              eauth: {type: string}
              perms: {type: array, items: {}}
              start: &time {type: number, description: Seconds since 1970.}
              expire: *time
    Tokens:
      type: array
      items:
        type: object
        properties: {token: {type: string}, name: {type: string}, eauth: {type: string}, start: *time, expire: *time}
    Job:
      type: object
      properties:
        return: {type: array, items: {type: object, description: Each minion's return.}}
        info:
          type: array
          items:
            type: object
            properties:
              jid: {type: string}
              Function: *texts
              Arguments: {type: array, items: {}}
              Target: *texts
              Target-type: {type: string}
              User: {type: string}
              StartTime: {type: string}
              Minions: {type: array, items: {type: string}}
              Result: {type: object, description: 'For each minion: return, retcode and success.'}
    Results: {type: object, required: [return], properties: {return: {type: array, items: {}}}}
    Return: {type: object, required: [return], properties: {return: {}}}
    Refusal: {type: object, properties: {status: {type: integer}, return: {type: string, description: The reason.}}}
    Object: {type: object}
