openapi: 3.1.0
info:
  title: centinela-pipe gateway, conversations and teams
  version: "1"
  description: docs/service.md and docs/team.md are the manual. Later releases may add members, events and error codes.
servers:
  - url: http://127.0.0.1:8787
security:
  - sessionsToken: []
paths:
  /v1/sessions/{name}:
    parameters:
      - name: name
        in: path
        required: true
        description: The conversation's name, in at most 1,024 bytes of UTF-8.
        schema: {type: string, minLength: 1, maxLength: 1024}
      - name: Accept-Language
        in: header
        description: "`en` or `es`, for warnings, questions and refusals. The default is the gateway's `--lang`."
        schema: {type: string}
    post:
      operationId: converse
      summary: Run lines through a session, which is created if need be.
      requestBody:
        description: Any number of lines, each a JSON value of this schema. The body may be in gzip or zstd.
        content:
          application/x-ndjson:
            schema: {$ref: "#/components/schemas/Line"}
      responses:
        "200":
          description: The session event, and then the events, decisions, questions and wrapped results, in order. The schema is that of each line.
          content:
            application/x-ndjson:
              schema: {$ref: "output.json"}
        "400": {$ref: "#/components/responses/Refusal"}
        "401": {$ref: "#/components/responses/Refusal"}
        "403": {$ref: "#/components/responses/Refusal"}
        "404": {$ref: "#/components/responses/Refusal"}
        "413": {$ref: "#/components/responses/Refusal"}
        "415": {$ref: "#/components/responses/Refusal"}
        "429": {$ref: "#/components/responses/Later"}
        "500": {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Later"}
    get:
      operationId: showSession
      summary: Show a session's taints and open questions. They quote untrusted text.
      responses:
        "200":
          description: The session.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Session"}
        "400": {$ref: "#/components/responses/Refusal"}
        "401": {$ref: "#/components/responses/Refusal"}
        "403": {$ref: "#/components/responses/Refusal"}
        "404": {$ref: "#/components/responses/Refusal"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
    delete:
      operationId: deleteSession
      summary: Delete all that is stored of a session, its taints included.
      responses:
        "204": {description: It is gone.}
        "400": {$ref: "#/components/responses/Refusal"}
        "401": {$ref: "#/components/responses/Refusal"}
        "403": {$ref: "#/components/responses/Refusal"}
        "404": {$ref: "#/components/responses/Refusal"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/reports:
    post:
      operationId: report
      summary: Report audit lines. One whose id this token has already reported is not stored again, so a report can be repeated.
      security: [{clientToken: []}]
      requestBody:
        description: >-
          At most 500 lines and 1 MiB. Each token, or each address that has the shared one, may send a replica 1,000 lines
          at once and then 5 a second. Unknown members are dropped, and texts are cut to size.
        content:
          application/x-ndjson:
            schema: {$ref: "audit.json", required: [id]}
      responses:
        "200":
          description: The lines are stored, but for those that could not be read.
          content:
            application/json:
              schema: {type: object, required: [stored, invalid], properties: {stored: {type: integer}, invalid: {type: integer}}}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/incidents:
    get:
      operationId: listIncidents
      summary: List reported lines, the last received first.
      security: [{adminToken: []}]
      parameters:
        - name: members
          in: query
          description: Any member that holds a text, such as client, user, machine, project, agent, type or verdict. It must be equal, in any case.
          schema: {type: object, additionalProperties: {type: string}}
        - {name: rule, in: query, description: A rule of the detection or of a question's reasons., schema: {type: string}}
        - {name: q, in: query, description: Part of any text or rule., schema: {type: string}}
        - {name: since, in: query, description: "The earliest `time`: RFC 3339, a date in UTC, or how long ago, as in 24h or 7d.", schema: {type: string}}
        - {name: until, in: query, description: "The first `time` to leave out, likewise.", schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: before, in: query, description: The previous page's `next`., schema: {type: string}}
      responses:
        "200":
          description: One page. The last has no `next`.
          content:
            application/json:
              schema:
                type: object
                required: [incidents, retention]
                properties:
                  incidents:
                    type: array
                    items:
                      $ref: audit.json
                      required: [id, received]
                      properties:
                        received: {type: string, format: date-time}
                        client: {type: string, description: The token's name. The shared token has none.}
                  next: {type: string}
                  retention: {type: object, required: [days, max], properties: {days: {type: integer}, max: {type: integer}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/clients:
    get:
      operationId: listClients
      summary: List the named tokens.
      security: [{adminToken: []}]
      responses:
        "200":
          description: All of them, by name.
          content:
            application/json:
              schema: {type: object, required: [clients], properties: {clients: {type: array, items: {$ref: "#/components/schemas/Client"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: issueToken
      summary: Issue a named token, of 10,000 at most. A revoked name can be used again.
      security: [{adminToken: []}]
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [name], properties: {name: {type: string, description: "Up to 64 letters, digits and `._-@+`."}}}
      responses:
        "201":
          description: The token. Only its SHA-256 digest is stored.
          content:
            application/json:
              schema: {type: object, required: [name, created, token], properties: {name: {type: string}, created: {type: string, format: date-time}, token: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/clients/{name}:
    delete:
      operationId: revokeToken
      summary: Revoke a token, and close its connections.
      security: [{adminToken: []}]
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {description: It is revoked.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/false_alarms:
    get:
      operationId: listFalseAlarms
      summary: List what users have marked. The latest 500 pending ones are kept, for as long as incidents are.
      security: [{adminToken: []}]
      responses:
        "200":
          description: All of them, the last marked first.
          content:
            application/json:
              schema: {type: object, required: [false_alarms], properties: {false_alarms: {type: array, items: {$ref: "#/components/schemas/FalseAlarm"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/false_alarms/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    put:
      operationId: acceptFalseAlarm
      summary: Accept one for everyone, of 2,000 at most, or withdraw it.
      security: [{adminToken: []}]
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [accepted], properties: {accepted: {type: boolean}}}
      responses:
        "200":
          description: The false alarm.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FalseAlarm"}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: dismissFalseAlarm
      summary: Forget one, accepted or not.
      security: [{adminToken: []}]
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/false_alarms/accepted:
    get:
      operationId: acceptedFalseAlarms
      summary: Give a client the keys of the accepted false alarms.
      security: [{clientToken: []}]
      responses:
        "200":
          description: The keys, and nothing of their texts or users.
          content:
            application/json:
              schema: {type: object, required: [v, keys], properties: {v: {const: 1}, keys: {type: array, items: {type: string}}}}
        "503": {$ref: "#/components/responses/Later"}
        default: {$ref: "#/components/responses/Refusal"}
  /healthz:
    get:
      operationId: health
      summary: Whether this replica can score in full.
      security: []
      responses:
        "200":
          description: It can.
          content:
            application/json:
              schema: {type: object, required: [status], properties: {status: {const: ok}}}
        "503": {$ref: "#/components/responses/Later"}
components:
  securitySchemes:
    sessionsToken: {type: http, scheme: bearer, description: CENTINELA_SESSIONS_TOKEN. No other token is taken.}
    clientToken: {type: http, scheme: bearer, description: "A named token, or CENTINELA_GATEWAY_TOKEN."}
    adminToken: {type: http, scheme: bearer, description: CENTINELA_ADMIN_TOKEN.}
  responses:
    Refusal:
      description: The request was refused.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Problem"}
    Later:
      description: The request was refused, and may be sent again.
      headers:
        Retry-After: {required: true, schema: {type: integer}}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    Line:
      anyOf:
        - title: UserTurn
          type: object
          required: [type, text]
          properties: {type: {const: user_turn}, text: {type: string}}
        - title: Reasoning
          type: object
          required: [type, text]
          properties: {type: {const: reasoning}, text: {type: string}}
        - title: ToolCall
          type: object
          required: [type, tool]
          properties: {type: {const: tool_call}, id: {type: [string, number]}, tool: {type: string}, args: {}, cwd: {type: string}}
        - title: Answer
          type: object
          required: [type, approved]
          anyOf: [{required: [approval]}, {required: [id]}]
          properties: {type: {const: answer}, approval: {type: string}, id: {type: [string, number]}, approved: {type: boolean}}
        - title: ToolResult
          type: object
          required: [type, content]
          properties: {type: {const: tool_result}, id: {type: [string, number]}, tool: {type: string}, content: {}}
    Session:
      type: object
      required: [v, name, tainted, taints, questions]
      properties:
        v: {const: 1}
        name: {type: string}
        tainted: {type: boolean}
        taints: {type: array, items: {type: string}}
        questions:
          type: array
          items:
            type: object
            required: [approval, question, expires]
            properties: {approval: {type: string}, question: {type: string}, expires: {type: string, format: date-time}}
    Client:
      type: object
      required: [name, created]
      properties:
        name: {type: string}
        created: {type: string, format: date-time}
        last_seen: {type: string, format: date-time, description: "Its last request or new connection, to the minute."}
        revoked: {type: string, format: date-time}
    FalseAlarm:
      type: object
      required: [id, keys, kind, rules, first, last, marks]
      properties:
        id: {type: string, description: A digest of the keys.}
        keys: {type: array, items: {type: string}}
        kind: {type: string}
        rules: {type: array, items: {type: string}}
        origin: {type: string}
        text: {type: string, description: Only from a client that reports content.}
        first: {type: string, format: date-time}
        last: {type: string, format: date-time}
        accepted: {type: string, format: date-time}
        marks:
          type: array
          maxItems: 20
          items:
            type: object
            required: [time]
            properties: {client: {type: string}, user: {type: string}, machine: {type: string}, project: {type: string}, time: {type: string, format: date-time}}
    Problem:
      type: object
      required: [error, message]
      properties:
        error:
          enum: [invalid, unauthorized, foreign_origin, disabled, not_found, too_large, rate_limited, too_many_sessions, busy, store_unavailable, not_ready, internal, conflict, store, unconfirmed]
        field: {type: string}
        message: {type: string}
