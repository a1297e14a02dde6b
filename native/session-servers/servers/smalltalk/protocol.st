Object subclass: Server [
    | requests replies writing output transaction tools queue jobs |
    <comment: 'MCP on stdio. One process reads, and answers ping while another runs the calls.'>

    serve [
        | folder |
        folder := File name: ((Smalltalk getenv: 'PATCHBAY_SESSION_STATE') ifNil: [
            stderr nextPutAll: 'Set PATCHBAY_SESSION_STATE to the folder that keeps what is committed.'; nl;
                flush.
            ObjectMemory quit: 2]).
        folder createDirectories.
        requests := Libc privateCopyOf: 0.
        replies := Libc privateCopyOf: 1.
        output := Output capturedIn: folder.
        writing := Semaphore forMutualExclusion.
        queue := SharedQueue new.
        jobs := LookupTable new.
        self findTools.
        transaction := Transaction storedIn: folder.
        [[queue next value] repeat] forkAt: Processor userInterruptPriority.
        [self readRequests. self quit] forkAt: Processor highIOPriority.
        Semaphore new wait
    ]

    quit [
        "Quitting runs hooks, which remove temporary files, and which the user's processes could hold up."
        (Processor processesAt: Processor userSchedulingPriority) asArray do: [:each | each suspend].
        [(Delay forSeconds: 1) wait. Libc exit: 0] fork.
        ObjectMemory quit: 0
    ]

    findTools [
        tools := LookupTable new.
        {Evaluation. Browsing. Editing. Transactions. Testing} do: [:class |
            class selectorsAndMethodsDo: [:selector :method |
                (method attributeAt: #tool:needs:does: ifAbsent: [nil])
                    ifNotNil: [:pragma | tools at: pragma arguments first put: method]]]
    ]

    readRequests [
        | buffer line count |
        buffer := String new: 65536.
        line := WriteStream on: String new.
        [count := [requests nextAvailable: buffer size into: buffer startingAt: 1] on: Error do: [:error | 0].
         count > 0] whileTrue: [
            1 to: count do: [:index |
                (buffer at: index) == Character nl
                    ifTrue: [self receive: line contents. line := WriteStream on: String new]
                    ifFalse: [line nextPut: (buffer at: index)]]]
    ]

    receive: line [
        | message |
        (line allSatisfy: [:each | each isSeparator]) ifTrue: [^self].
        message := [Json parse: line]
            on: Error
            do: [:error | ^self refuse: nil code: -32700 message: error messageText].
        (message isKindOf: Dictionary) ifFalse: [
            ^self refuse: nil code: -32600 message: 'Expected an object.'].
        [self
            handle: (message at: 'method' ifAbsent: [^self])
            id: (message at: 'id' ifAbsent: [nil])
            parameters: (message at: 'params' ifAbsent: [LookupTable new])]
            on: Error
            do: [:error |
                message at: 'id' ifPresent: [:id | self refuse: id code: -32602 message: error messageText]]
    ]

    handle: method id: id parameters: parameters [
        method = 'notifications/cancelled' ifTrue: [
            ^jobs at: (parameters at: 'requestId') ifPresent: [:job | job cancel]].
        id isNil ifTrue: [^self].
        method = 'initialize' ifTrue: [^self reply: id with: self description].
        method = 'ping' ifTrue: [^self reply: id with: LookupTable new].
        method = 'tools/list' ifTrue: [^self reply: id with: (Json object: {'tools' -> self toolList})].
        method = 'tools/call' ifTrue: [^self enqueue: parameters id: id].
        self refuse: id code: -32601 message: 'Unknown method ', method
    ]

    description [
        ^Json object: {
            'protocolVersion' -> '2025-11-25'.
            'capabilities' -> (Json object: {'tools' -> LookupTable new}).
            'serverInfo' -> (Json object: {
                'name' -> 'GNU Smalltalk'. 'version' -> Smalltalk version subStrings last})}
    ]

    toolList [
        ^tools keys asSortedCollection asArray collect: [:name |
            | pragma needs |
            pragma := (tools at: name) attributeAt: #tool:needs:does:.
            needs := pragma arguments at: 2.
            Json object: {
                'name' -> name.
                'description' -> pragma arguments last.
                'inputSchema' -> (Json object: {
                    'type' -> 'object'.
                    'properties' -> (Json object: (needs collect: [:each |
                        each -> (Json object: {'type' -> 'string'})])).
                    'required' -> needs})}]
    ]

    enqueue: parameters id: id [
        | name tool arguments job |
        name := parameters at: 'name'.
        tool := tools at: name ifAbsent: [^self refuse: id code: -32602 message: 'Unknown tool ', name].
        arguments := parameters at: 'arguments' ifAbsent: [LookupTable new].
        job := jobs at: id put: (Job output: output).
        queue nextPut: [
            job isCancelled
                ifFalse: [self reply: id with: (job tickDuring: [self call: tool with: arguments job: job])].
            jobs removeKey: id ifAbsent: []]
    ]

    call: tool with: arguments job: job [
        ^[(tool methodClass new arguments: arguments job: job transaction: transaction)
            perform: tool selector]
            on: Error, SystemExceptions.UnhandledException
            do: [:error | error return: (Tools resultOfFailure: (Failure from: error))]
    ]

    reply: id with: result [ self send: 'result' -> result id: id ]

    refuse: id code: code message: text [
        self send: 'error' -> (Json object: {'code' -> code. 'message' -> text}) id: id
    ]

    send: outcome id: id [
        | line |
        line := (Json print: ((Json object: {'jsonrpc' -> '2.0'. outcome}) at: 'id' put: id; yourself))
            copyWith: Character nl.
        writing critical: [replies nextPutAll: line]
    ]
]
