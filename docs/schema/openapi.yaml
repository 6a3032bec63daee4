openapi: 3.1.0
info:
  title: centinela-pipe gateway, conversations over HTTP
  version: "1"
  description: docs/service.md is the manual. Later releases may add members, events and error codes.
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
    Problem:
      type: object
      required: [error, message]
      properties:
        error:
          enum: [invalid, unauthorized, foreign_origin, disabled, not_found, too_large, rate_limited, too_many_sessions, busy, store_unavailable, not_ready, internal]
        message: {type: string}
