/* Comes before terms.cl, and adds attention's arrays to each kernel's parameters. */
#define FURTHER_BUFFERS(type)                                                     \
    , type ROW_SCORES_buffer, type COLUMN_SCORES_buffer, type NORMALISERS_buffer, \
        type DERIVATIVES_buffer, type RESULT_buffer, type FEATURES_buffer,        \
        type OF_ROW_SCORES_buffer, type OF_COLUMN_SCORES_buffer
#define IN_ARRAY(type, name) ARRAY_AT(type, name##_buffer, product.attention.arrays_at[name])
