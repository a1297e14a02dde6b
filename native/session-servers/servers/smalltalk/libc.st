Object subclass: Libc [
    <comment: 'What the session needs of the C library.'>

    Libc class [
        dup: descriptor [ <cCall: 'dup' returning: #int args: #(#int)> ]
        dup: descriptor onto: target [ <cCall: 'dup2' returning: #int args: #(#int #int)> ]
        fcntl: descriptor command: command with: value [
            <cCall: 'fcntl' returning: #int args: #(#int #int #int)>
        ]
        fsync: descriptor [ <cCall: 'fsync' returning: #int args: #(#int)> ]
        truncate: descriptor to: size [ <cCall: 'ftruncate' returning: #int args: #(#int #long)> ]
        exit: status [ <cCall: '_exit' returning: #void args: #(#int)> ]
        processId [ <cCall: 'getpid' returning: #int args: #()> ]
        format: float digits: count into: buffer [
            <cCall: 'gcvt' returning: #string args: #(#double #int #cObject)>
        ]
        parseFloat: text [ <cCall: 'atof' returning: #double args: #(#string)> ]

        privateCopyOf: descriptor [
            "A copy that child processes do not inherit: F_SETFD is 2, and FD_CLOEXEC is 1."
            | copy |
            copy := self dup: descriptor.
            self fcntl: copy command: 2 with: 1.
            ^FileDescriptor on: copy
        ]

        digitsOf: float [
            "The shortest text that reads back as this finite float."
            | buffer text |
            buffer := CCharType gcNew: 40.
            (float class == FloatE ifTrue: [6] ifFalse: [15]) to: 17 do: [:count |
                text := self format: float asFloatD digits: count into: buffer.
                (float coerce: (self parseFloat: text)) = float ifTrue: [^text]].
            ^text
        ]
    ]
]

Eval [ #('libc.so.6' '/usr/lib/libSystem.B.dylib' 'libc') do: [:name | DLD addLibrary: name] ]
