Object subclass: Job [
    | output timeout deadline cancelled bystanders wakeUp worker finished failure |
    <comment: 'Runs the user''s code for one request, and stops it when it takes too long or goes too deep.'>

    Job class >> output: anOutput [ ^self new setOutput: anOutput ]

    setOutput: anOutput [
        output := anOutput.
        cancelled := false.
        wakeUp := Semaphore new
    ]

    output [ ^output ]
    isCancelled [ ^cancelled ]
    cancel [ cancelled := true ]

    timeout: milliseconds [
        timeout := milliseconds.
        deadline := Time millisecondClock + milliseconds
    ]

    tickDuring: aBlock [
        "Each tick also gives the next process its turn, so that a forked loop cannot starve the call."
        | ticker |
        ticker := [[(Delay forMilliseconds: 50) wait. wakeUp signal] repeat] forkAt: Processor lowIOPriority.
        ^aBlock ensure: [ticker terminate]
    ]

    run: aBlock [
        "Answers nil, or the Failure that ended the block."
        failure := nil.
        finished := false.
        bystanders := self callIns.
        worker := [self work: aBlock] forkAt: Processor userSchedulingPriority.
        [wakeUp wait. finished] whileFalse: [self inspectWorker].
        ^failure
    ]

    work: aBlock [
        | returned |
        [[aBlock value. returned := true]
            on: Error, SystemExceptions.UnhandledException
            do: [:exception | failure ifNil: [failure := Failure from: exception]. exception return]]
            ensure: [
                (returned isNil and: [failure isNil]) ifTrue: [
                    failure := Failure
                        code: 'SCRIPT_ERROR'
                        message: 'Error: the process was terminated'
                        fixes: #()].
                finished := true.
                wakeUp signal]
    ]

    inspectWorker [
        output trim.
        (cancelled or: [Time millisecondClock >= deadline]) ifTrue: [
            ^self stop: (Failure
                code: 'TIMEOUT'
                message: (cancelled ifTrue: ['Cancelled.'] ifFalse: ['Interrupted after %1 ms.' % {timeout}])
                fixes: #('The image is kept. Pass a longer timeout if the code needs it.'))].
        (Processor processesAt: Processor userSchedulingPriority) asArray do: [:process |
            (self isTooDeep: process) ifTrue: [^self stopRecursionIn: process]]
    ]

    isTooDeep: process [
        "The stack is on the heap, so nothing else ends a recursion before memory does."
        | context |
        context := process suspendedContext.
        1 to: 400000 do: [:depth |
            context isNil ifTrue: [^false].
            context := context parentContext].
        ^true
    ]

    stopRecursionIn: process [
        (process == worker or: [process isKindOf: CallinProcess]) ifFalse: [
            stderr nextPutAll: 'A forked process was ended, since its call stack was too deep.'; nl; flush.
            ^process primTerminate].
        self stop: (Failure
            code: 'SCRIPT_ERROR'
            message: 'Error: call stack too deep'
            fixes: #('Look for a recursion that does not end.'))
    ]

    callIns [
        "The compiler runs each statement of a file-in in a process of this kind."
        ^CallinProcess allInstances asArray reject: [:each | each isNil or: [each isTerminated]]
    ]

    ownCallIns [ ^self callIns reject: [:each | bystanders identityIncludes: each] ]

    stop: reason [
        "Lets ensure: blocks run. Code that catches its termination, or loops in them, is then cut off."
        | patience nested |
        nested := self ownCallIns.
        failure := reason
            traceFrom: (nested isEmpty ifTrue: [worker] ifFalse: [nested last]) suspendedContext.
        [(nested := self ownCallIns) isEmpty] whileFalse: [
            nested do: [:each | each terminate].
            wakeUp wait].
        worker terminate.
        patience := Time millisecondClock + 1000.
        [finished or: [Time millisecondClock > patience]] whileFalse: [wakeUp wait].
        finished ifTrue: [^self].
        worker primTerminate.
        finished := true.
        "It may have held the Transcript's lock."
        Transcript initialize
    ]
]
