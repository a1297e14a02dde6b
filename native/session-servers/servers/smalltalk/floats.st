"Debian's build misses overflow in multiplication, so that its own way to print a float fails or hangs."

Eval [ Float addClassVarName: #ShortestDigits value: [[:float | Libc digitsOf: float]] ]

Float extend [
    printOn: aStream [
        <category: 'printing'>
        | parts |
        self isNaN ifTrue: [^aStream nextPutAll: 'NaN'].
        self isFinite ifFalse: [^aStream nextPutAll: (self > 0 ifTrue: ['Inf'] ifFalse: ['-Inf'])].
        parts := ((ShortestDigits value: self) copyWithout: $+) subStrings: $e.
        aStream nextPutAll: parts first.
        (parts first includes: $.) ifFalse: [aStream nextPutAll: '.0'].
        parts size > 1 ifTrue: [aStream nextPut: self exponentLetter; print: parts last asInteger]
    ]
]
