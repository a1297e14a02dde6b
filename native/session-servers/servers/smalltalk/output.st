Object subclass: Output [
    | file head tail omitted |
    <comment: 'Collects what is written to stdout and stderr, by Smalltalk, C code and child processes.'>

    Output class >> capturedIn: folder [ ^self new captureIn: folder ]

    Output class >> limit [ ^50000 ]

    Output class >> shorten: text [
        | half |
        text size <= self limit ifTrue: [^text].
        half := self limit // 2 - 50.
        ^self join: (text first: half) omitting: text size - half - half and: (text last: half)
    ]

    Output class >> join: head omitting: count and: tail [
        ^{head. '[... %1 bytes omitted ...]' % {count}. tail} join: Character nl asString
    ]

    captureIn: folder [
        | path sink nothing |
        path := folder / ('output-', Libc processId printString).
        sink := FileDescriptor open: path name mode: FileStream append.
        file := FileDescriptor open: path name mode: FileStream readWrite.
        path remove.
        nothing := FileDescriptor open: '/dev/null' mode: FileStream read.
        Libc dup: nothing fd onto: 0; dup: sink fd onto: 1; dup: sink fd onto: 2.
        sink close.
        nothing close.
        self reset
    ]

    reset [
        head := tail := ''.
        omitted := 0
    ]

    trim [
        "Keeps a loop that prints from filling the disk."
        file size > 1000000 ifTrue: [self drain]
    ]

    drain [
        | size half start rest |
        size := file size.
        half := Output limit // 2 - 50.
        start := half - head size min: size.
        rest := size - start min: half.
        head := head, (self read: start at: 0).
        tail := tail, (self read: rest at: size - rest).
        omitted := omitted + (size - start - rest) + (tail size - half max: 0).
        tail := tail last: (tail size min: half).
        Libc truncate: file fd to: 0
    ]

    read: count at: position [
        | bytes |
        bytes := String new: count.
        count > 0 ifTrue: [file position: position; nextAvailable: count into: bytes startingAt: 1].
        ^bytes
    ]

    take [
        | text |
        stdout flush.
        stderr flush.
        self drain.
        text := omitted = 0 ifTrue: [head, tail] ifFalse: [Output join: head omitting: omitted and: tail].
        self reset.
        ^text
    ]
]
