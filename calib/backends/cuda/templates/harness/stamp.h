// What each warp leaves for the launcher.
#pragma once

typedef struct {
    long long start, end;     // its SM's clock at both ends of the timed region
    unsigned sm;              // which SM ran it
    unsigned wrong;           // threads whose result was not the expected one
    unsigned long long kept;  // a result, stored so that the compiler keeps the work
} Stamp;
