Object subclass: Doit [
    <comment: 'Statements are compiled as my methods, and the session''s variables are my class variables.'>
]

Object subclass: Workspace [
    <comment: 'Runs statements, with variables that last.'>

    Workspace class [
        declare: names [ names do: [:each | Doit classPool at: each put: nil] ]

        run: tokens in: dictionary [
            | text method |
            tokens isEmpty ifTrue: [^nil].
            "Blank lines give the method the line numbers of the whole text."
            text := (String new: tokens first line - 1 withAll: Character nl),
                (tokens first textThrough: tokens last).
            Doit setEnvironment: dictionary.
            method := self
                compile: (MethodSource new selector: #doIt text: 'doIt [ ^[ ', text, ' ] value ]' line: 1).
            Doit removeSelector: #doIt.
            ^nil perform: method
        ]

        compile: source [
            ^[source compileIn: Doit category: nil] on: Failure do: [:failure |
                | name |
                name := (failure messageText =~ '(undeclared|undefined) variable (\w+)')
                    ifMatched: [:match | match at: 2]
                    ifNotMatched: [failure pass].
                "Only an assignment makes a variable, so that a misspelt name is an error."
                (source text ~ ('\b', name, '\s*:=') and: [(Doit classPool includesKey: name asSymbol) not])
                    ifFalse: [failure pass].
                self declare: {name asSymbol}.
                failure return: (self compile: source)]
        ]
    ]
]
